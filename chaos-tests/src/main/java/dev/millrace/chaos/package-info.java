/**
 * The {@code millrace chaos} command, which the main command mounts when this module is on the class path.
 */
@NullMarked
package dev.millrace.chaos;

import org.jspecify.annotations.NullMarked;
