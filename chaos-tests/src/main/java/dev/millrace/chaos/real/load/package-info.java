/**
 * Clients that keep the cluster busy and write down what they are told, each on a thread of its own. Start at
 * {@link dev.millrace.chaos.real.load.Workload}.
 */
@NullMarked
package dev.millrace.chaos.real.load;

import org.jspecify.annotations.NullMarked;
