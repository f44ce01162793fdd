/**
 * Three nodes as processes, with the disks and the network that faults act on. Each node has a supervising thread.
 * Start at {@link dev.millrace.chaos.real.cluster.ProcessCluster}.
 */
@NullMarked
package dev.millrace.chaos.real.cluster;

import org.jspecify.annotations.NullMarked;
