package dev.millrace.metadata.session;

import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.ProducerIdBlock;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;

/** Hands out producer ids from committed blocks. The next block is fetched while this one is still half full. */
final class ProducerIds {
    private final ControllerChannel channel;
    private final Queue<ProducerIdBlock> blocks = new ArrayDeque<>();
    private final Set<Consumer<Result<Long>>> waiters = new LinkedHashSet<>();
    private long next;
    private boolean fetching;

    ProducerIds(ControllerChannel channel) {
        this.channel = channel;
    }

    /** Calls back at once if there is an id at hand. Answers with the way to stop waiting. */
    Runnable take(Consumer<Result<Long>> waiter) {
        waiters.add(waiter);
        serve();
        return () -> waiters.remove(waiter);
    }

    void fetchAhead() {
        ProducerIdBlock block = blocks.peek();
        boolean low = block == null || (blocks.size() == 1 && next >= (block.getFirst() + block.getEnd()) / 2);
        if (low && !fetching) {
            fetching = true;
            channel.call(ControlRequest.newBuilder().setReserveProducerIds(true), this::fetched);
        }
    }

    private void fetched(Result<ControlReply> reply) {
        fetching = false;
        if (reply.isOk()) {
            blocks.add(reply.value().getProducerIds());
            serve();
        }
    }

    private void serve() {
        while (!waiters.isEmpty() && !blocks.isEmpty()) {
            long id = Math.max(next, blocks.element().getFirst());
            next = id + 1;
            if (next == blocks.element().getEnd()) {
                blocks.remove();
            }
            Consumer<Result<Long>> waiter = waiters.iterator().next();
            waiters.remove(waiter);
            waiter.accept(Result.ok(id));
        }
        fetchAhead();
    }
}
