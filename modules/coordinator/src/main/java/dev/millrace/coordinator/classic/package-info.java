/**
 * Kafka's classic group protocol: all members join a generation, and one of them assigns. What they exchange is opaque,
 * though that of consumers is read to learn their topics. On the loop.
 */
@NullMarked
package dev.millrace.coordinator.classic;

import org.jspecify.annotations.NullMarked;
