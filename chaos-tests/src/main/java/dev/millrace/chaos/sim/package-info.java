/**
 * Real nodes on the simulated runtime, clients that write down what they are told, faults, and the checks of that
 * history. All of it runs on the test's thread. Start at {@link dev.millrace.chaos.sim.SimulatedCluster}.
 */
@NullMarked
package dev.millrace.chaos.sim;

import org.jspecify.annotations.NullMarked;
