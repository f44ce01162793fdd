/**
 * Groups in which the coordinator assigns: Kafka's consumer protocol (KIP-848), which gRPC members use too. The planner
 * gives each member a target, and each member moves towards its own as it calls. On the loop.
 */
@NullMarked
package dev.millrace.coordinator.consumer;

import org.jspecify.annotations.NullMarked;
