/**
 * Real nodes and SDK clients on the simulated runtime, faults, and the checks of what follows. A run stays on one
 * thread. Start at {@link dev.millrace.chaos.sim.SimulatedCluster} for a story, and at
 * {@link dev.millrace.chaos.sim.ChaosRun} for what a seed does.
 */
@NullMarked
package dev.millrace.chaos.sim;

import org.jspecify.annotations.NullMarked;
