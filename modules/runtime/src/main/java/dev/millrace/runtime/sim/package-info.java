/**
 * The runtime in virtual time. Every machine's loop, workers, disk and network run on the caller's thread, in an order
 * that the seed decides. Start at {@link dev.millrace.runtime.sim.Simulation}.
 */
@NullMarked
package dev.millrace.runtime.sim;

import org.jspecify.annotations.NullMarked;
