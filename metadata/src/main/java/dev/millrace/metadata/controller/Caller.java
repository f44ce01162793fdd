package dev.millrace.metadata.controller;

import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.runtime.Link;
import java.util.function.BiFunction;

/** Who sent a request, and where its reply goes. */
record Caller(Link link, long sequence) {
    int nodeId() {
        return link.peerId();
    }

    <T> void reply(Result<T> result, BiFunction<ControlReply.Builder, T, ControlReply.Builder> field) {
        ControlReply.Builder reply = ControlReply.newBuilder().setSequence(sequence);
        link.send((result.isOk()
                        ? field.apply(reply, result.value())
                        : reply.setFailure(result.failure().toProto()))
                .build());
    }
}
