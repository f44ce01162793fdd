/**
 * What is done to real processes, one fault at a time, on the run's thread. {@link dev.millrace.chaos.real.faults.Fault}
 * lists them.
 */
@NullMarked
package dev.millrace.chaos.real.faults;

import org.jspecify.annotations.NullMarked;
