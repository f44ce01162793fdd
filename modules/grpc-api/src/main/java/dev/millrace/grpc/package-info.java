/**
 * The gRPC front end, {@code millrace.v1}: it translates calls for the service layer. Transport and handlers alike run
 * on the node's loop, with no hand-off; only starting and closing the server happen elsewhere.
 */
@NullMarked
package dev.millrace.grpc;

import org.jspecify.annotations.NullMarked;
