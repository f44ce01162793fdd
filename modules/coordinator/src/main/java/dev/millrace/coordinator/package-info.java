/** Consumer groups and their offsets, as every front end sees them. On the node's loop. */
@NullMarked
package dev.millrace.coordinator;

import org.jspecify.annotations.NullMarked;
