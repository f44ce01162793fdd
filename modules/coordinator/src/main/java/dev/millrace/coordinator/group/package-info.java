/** What the two kinds of group have in common, and what they need of their coordinator. On the loop. */
@NullMarked
package dev.millrace.coordinator.group;

import org.jspecify.annotations.NullMarked;
