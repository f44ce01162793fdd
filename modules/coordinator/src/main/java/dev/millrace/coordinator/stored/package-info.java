/** The records of the offsets topic, and how to read and write many of them. On the loop. */
@NullMarked
package dev.millrace.coordinator.stored;

import org.jspecify.annotations.NullMarked;
