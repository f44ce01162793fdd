/**
 * gRPC calls over the simulated network, in place of HTTP/2: the SDK's transport at one end, the node's handlers at the
 * other, and between them shared connections, deadlines, flow control and keep-alives. Each end runs on its machine's
 * loop.
 */
@NullMarked
package dev.millrace.chaos.sim.rpc;

import org.jspecify.annotations.NullMarked;
