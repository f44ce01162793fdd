package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A subscription to partitions led here. Leaders wake its cursors, so a poll visits only those that may have news. */
final class LocalSubscription implements Subscription {
    /** The most that one poll gives, apart from a first batch that is larger. It bounds a turn of the loop. */
    static final int POLL_BYTES_MAX = 16 << 20;

    private static final class Poll {
        final int minBytes;
        final int maxBytes;
        final Consumer<List<Fetched>> callback;

        @Nullable
        Timer deadline;

        @Nullable
        Gathering gathering;

        Poll(int minBytes, int maxBytes, Consumer<List<Fetched>> callback) {
            this.maxBytes = Math.max(0, Math.min(maxBytes, POLL_BYTES_MAX));
            this.minBytes = Math.min(minBytes, POLL_BYTES_MAX);
            this.callback = callback;
        }
    }

    private final Loop loop;
    private final BrokerParts broker;
    private final Replicas replicas;
    private final Coalesced recheck;
    private final Map<PartitionId, Cursor> cursors = new HashMap<>();
    private final ArrayDeque<Cursor> queue = new ArrayDeque<>();
    private @Nullable Poll poll;

    LocalSubscription(BrokerParts broker, Replicas replicas) {
        this.loop = broker.loop();
        this.broker = broker;
        this.replicas = replicas;
        this.recheck = new Coalesced(loop, this::recheck);
    }

    @Override
    public void seek(PartitionId partition, int leaderEpoch, long offset, int maxBytes) {
        Cursor cursor = cursors.computeIfAbsent(partition, id -> new Cursor(id, replicas, this::wake));
        cursor.seek(leaderEpoch, offset, maxBytes);
        wake(cursor);
    }

    @Override
    public void remove(PartitionId partition) {
        Cursor cursor = cursors.remove(partition);
        if (cursor != null) {
            cursor.remove();
        }
    }

    @Override
    public void poll(int minBytes, int maxBytes, long maxWaitMs, Consumer<List<Fetched>> callback) {
        while (poll != null) {
            answer(poll);
        }
        var next = new Poll(minBytes, maxBytes, callback);
        poll = next;
        if (hasEnough(next.minBytes) || maxWaitMs <= 0) {
            gather(next);
        } else {
            next.deadline = loop.schedule(maxWaitMs, () -> gather(next));
        }
    }

    @Override
    public void close() {
        cursors.values().forEach(Cursor::remove);
        cursors.clear();
        queue.clear();
        if (poll != null) {
            answer(poll);
        }
    }

    private void wake(Cursor cursor) {
        if (!cursor.queued) {
            cursor.queued = true;
            queue.add(cursor);
        }
        if (poll != null) {
            recheck.request();
        }
    }

    private void recheck() {
        if (poll != null && poll.gathering == null && hasEnough(poll.minBytes)) {
            gather(poll);
        } else if (poll != null && poll.gathering != null && poll.gathering.waitsInVain()) {
            answer(poll);
        }
    }

    /** Also drops from the queue the cursors that turn out to have no news. */
    private boolean hasEnough(int minBytes) {
        long bytes = 0;
        boolean failed = false;
        for (int left = queue.size(); left > 0; left--) {
            Cursor cursor = queue.remove();
            if (cursor.isRemoved()) {
                continue;
            }
            Result<PartitionLeader> source = cursor.source();
            if (!source.isOk()) {
                failed = true;
            } else if (!cursor.hasNews(source.value())) {
                cursor.queued = false;
                continue;
            } else if (bytes < minBytes) {
                bytes += cursor.bytesReady(source.value());
            }
            queue.add(cursor);
        }
        return failed || bytes >= minBytes;
    }

    private void gather(Poll waiting) {
        if (waiting.gathering == null) {
            waiting.gathering = new Gathering(broker, new ArrayList<>(queue), waiting.maxBytes, () -> answer(waiting));
            waiting.gathering.proceed();
        }
    }

    private void answer(Poll answered) {
        poll = null;
        if (answered.deadline != null) {
            answered.deadline.cancel();
        }
        List<Gathering.Part> parts = answered.gathering == null ? List.of() : answered.gathering.take();
        List<Fetched> news = new ArrayList<>(parts.size());
        List<Cursor> served = new ArrayList<>(parts.size());
        for (Gathering.Part part : parts) {
            if (part.moves() != part.cursor().moves()) {
                part.fetched().batches().release();
                continue;
            }
            part.cursor().listed(part.fetched());
            news.add(part.fetched());
            if (part.fetched().batches().isReadable()) {
                served.add(part.cursor());
            }
        }
        sendToBack(served);
        answered.callback.accept(news);
    }

    private void sendToBack(List<Cursor> served) {
        served.forEach(cursor -> cursor.queued = false);
        queue.removeIf(cursor -> !cursor.queued);
        served.forEach(this::wake);
    }
}
