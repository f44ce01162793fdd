/** The few immutable values that every module shares. Generated messages live in the packages below this one. */
@NullMarked
package dev.millrace.proto;

import org.jspecify.annotations.NullMarked;
