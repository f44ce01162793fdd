/**
 * The Kafka protocol: connections, and one handler for each API, translating to the node's service. kafka-clients is
 * the wire codec and nothing more. All of it runs on the node's loop.
 */
@NullMarked
package dev.millrace.kafka;

import org.jspecify.annotations.NullMarked;
