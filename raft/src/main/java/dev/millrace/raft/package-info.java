/**
 * Consensus on a log of opaque entries. The protocol is a core that takes events and time and returns effects; a driver
 * on the node's loop carries those out through {@code runtime}.
 */
@NullMarked
package dev.millrace.raft;

import org.jspecify.annotations.NullMarked;
