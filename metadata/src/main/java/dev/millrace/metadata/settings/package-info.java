/**
 * The table of every setting, the syntax of their values, and the values that a cluster holds. All of it is immutable,
 * and safe for any thread.
 */
@NullMarked
package dev.millrace.metadata.settings;

import org.jspecify.annotations.NullMarked;
