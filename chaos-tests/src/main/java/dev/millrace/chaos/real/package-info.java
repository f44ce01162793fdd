/**
 * Runs against real processes. The calling thread injects the faults and waits for recovery. Start at
 * {@link dev.millrace.chaos.real.FaultRun}.
 */
@NullMarked
package dev.millrace.chaos.real;

import org.jspecify.annotations.NullMarked;
