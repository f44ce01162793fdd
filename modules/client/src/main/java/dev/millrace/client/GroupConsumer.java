package dev.millrace.client;

import dev.millrace.client.internal.cluster.GroupOffsets;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.consume.Reading;
import dev.millrace.client.internal.group.Member;
import dev.millrace.client.internal.group.MemberSettings;
import dev.millrace.proto.v1.GroupSubscription;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/**
 * A member of a consumer group: it reads its share of the subscribed partitions, from where the group left off. It joins
 * at its first poll, and has no thread of its own.
 *
 * <pre>{@code
 * try (GroupConsumer consumer = millrace.groupConsumer("billing", "orders")) {
 *     consumer.run(record -> bill(record));
 * }
 * }</pre>
 *
 * <p>Unless commits are {@linkplain GroupConsumerBuilder#manualCommit manual}, it commits by itself, and only what is
 * processed. A record is processed when its handler returns or the next poll begins, or on {@link #markProcessed} or
 * {@link #commit()}. Closing does not make it so.
 *
 * <p>No record is handed out while its partition may be another member's. It is <em>not</em> promised that a record is
 * processed only once: what was not committed when a member failed goes to the next owner. Nor is work on a record
 * stopped if its partition is lost meanwhile; only the commit is refused.
 */
public final class GroupConsumer extends PartitionReader {
    /** Processes one record, or throws. */
    @FunctionalInterface
    public interface Handler<E extends Exception> {
        /** It may seek, pause, commit, stop and close, but not poll. */
        void handle(StoredRecord record) throws E;
    }

    private final MemberSettings settings;
    private final Member member;
    private volatile boolean stopping;
    private volatile boolean running;
    private boolean inCallback;
    private volatile boolean left;

    GroupConsumer(GroupSubscription subscription, Session session, GroupConsumerBuilder terms) {
        super(session, terms.prefetchBytes, terms.maxPollRecords);
        settings = terms.settings();
        var callbacks = new Callbacks(terms);
        member = new Member(session.transport, session.cluster, settings, readings, callbacks, this::ring);
        member.subscribe(subscription);
        closeWithClient();
    }

    /** Its id in descriptions of the group. */
    public String memberId() {
        return settings.memberId();
    }

    /** Replaces the subscription by these topics, which need not exist yet. Partitions that stay are not disturbed. */
    public void subscribe(Collection<String> topics) {
        subscribe(GroupConsumerBuilder.subscription(topics, ""));
    }

    /** Replaces the subscription by a {@linkplain GroupConsumerBuilder#pattern pattern}. */
    public void subscribeToPattern(String pattern) {
        subscribe(GroupConsumerBuilder.subscription(List.of(), pattern));
    }

    private void subscribe(GroupSubscription subscription) {
        inTurn(() -> {
            requireOpen();
            member.subscribe(subscription);
        });
    }

    /**
     * Hands each record to the handler, on this thread, until {@link #stop} or {@link #close}. Rebalances happen between
     * any two records. Unless commits are manual, it commits before it returns or throws.
     *
     * @throws E from the handler. That record is not processed, and is the next that its partition gives
     * @throws MillraceException as {@link #poll} does
     */
    public <E extends Exception> void run(Handler<E> handler) throws E {
        Objects.requireNonNull(handler, "handler");
        requireMayWaitForTurn();
        synchronized (this) {
            requireMayPoll();
            running = true;
            try {
                while (!stopping && !isClosed()) {
                    for (StoredRecord record : await(1, longestWaitMs())) {
                        handle(record, handler);
                    }
                }
            } finally {
                running = false;
                stopping = false;
                if (!isClosed()) {
                    finish(member.commitProcessed());
                }
            }
        }
    }

    private <E extends Exception> void handle(StoredRecord record, Handler<E> handler) throws E {
        boolean done = false;
        try {
            handler.handle(record);
            done = true;
        } finally {
            if (done) {
                member.markProcessed(record);
            } else {
                member.putBack(record);
            }
        }
    }

    /** From any thread. The {@link #run} that is under way, or else the next, returns after the record in hand. */
    public void stop() {
        stopping = true;
        wakeUp();
    }

    /**
     * Says that this record, and those before it in its partition, need not wait for the next poll to count as processed:
     * {@link #close} will commit them. It does nothing if the partition has been given up or sought back in since.
     */
    public void markProcessed(StoredRecord record) {
        inTurn(() -> {
            requireOpen();
            member.markProcessed(record);
        });
    }

    /** Short for {@code commitAsync().await()}. */
    public void commit() {
        commitAsync().await();
    }

    /** Short for {@code commitAsync(offsets).await()}. */
    public void commit(Map<TopicPartition, CommittedOffset> offsets) {
        commitAsync(offsets).await();
    }

    /**
     * Counts all that has been handed out as processed, and commits each position that has moved. It fails as {@link
     * #commitAsync(Map)} does. In the {@code onRevoked} of {@link #close}, it commits only what was processed before.
     */
    public Answer<?> commitAsync() {
        return askInTurn(() -> {
            requireOpen();
            CompletableFuture<?> outcome = member.commit();
            return session.ask(() -> outcome);
        });
    }

    /**
     * From any thread. Commits take effect in the order of the calls, retries or not, and before their partitions are let
     * go of. One that is overtaken while it waits shares the outcome of the later one.
     *
     * <p>The answer fails with {@link MillraceException.NotOwner} if a partition is not this member's, {@link
     * MillraceException.TooLarge} for long metadata, or {@link MillraceException.TimedOut} after the client's request
     * time-out.
     *
     * @throws IllegalStateException unless commits are {@linkplain GroupConsumerBuilder#manualCommit manual}
     */
    public Answer<?> commitAsync(Map<TopicPartition, CommittedOffset> offsets) {
        if (settings.commitsByItself()) {
            throw new IllegalStateException(
                    "automatic commits would overwrite these offsets; build with manualCommit()");
        }
        Map<TopicPartition, CommittedOffset> copy = new LinkedHashMap<>(offsets);
        copy.values().forEach(offset -> Objects.requireNonNull(offset, "offset"));
        CompletableFuture<?> outcome = member.commit(copy);
        return session.ask(() -> outcome);
    }

    /** From any thread. What the group has stored for these partitions, whoever owns them. Those with none are left out. */
    public Map<TopicPartition, CommittedOffset> committed(Collection<TopicPartition> partitions) {
        List<TopicPartition> copy = List.copyOf(partitions);
        return session.call(() -> new GroupOffsets(session.requests, settings.group()).fetch(copy));
    }

    /** To the start as it is during this call, so that there is an offset to commit. */
    @Override
    public void seekToStart(Collection<TopicPartition> partitions) {
        inTurn(() -> {
            requireAssigned(partitions);
            startOffsets(partitions).forEach(this::seek);
        });
    }

    /**
     * From any thread but the client's own, and not from a rebalance callback. It waits for a handler or a callback that
     * is running, calls {@code onRevoked}, commits what is processed unless commits are manual, and leaves the group, so
     * that others have its partitions at once. If the commit fails, or the cluster is silent for the session time-out, it
     * logs that and returns: call {@link #commit()} first to be sure.
     */
    @Override
    public void close() {
        requireMayClose();
        try {
            beginClosing();
        } finally {
            finish(member.left());
            session.readers.remove(this);
        }
    }

    @Override
    void beginClosing() {
        markClosed();
        if (left) {
            return;
        }
        synchronized (this) {
            if (!left) {
                try {
                    member.close();
                } finally {
                    left = true;
                }
            }
        }
    }

    /** Waits even if the thread has been interrupted, since that is how executors stop their tasks. */
    private void finish(CompletableFuture<?> work) {
        boolean interrupted = Thread.interrupted();
        try {
            if (!work.isDone()) {
                var unused = session.await(work);
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    List<StoredRecord> take(int maxRecords) {
        return member.take(maxRecords);
    }

    @Override
    long longestWaitMs() {
        return member.longestWaitMs();
    }

    @Override
    TopicView topicOf(TopicPartition partition) {
        return readings.get(partition).topic();
    }

    @Override
    void move(Reading reading) {
        member.seek(reading);
    }

    @Override
    void requireMayPoll() {
        super.requireMayPoll();
        if (running || inCallback) {
            throw new IllegalStateException("a handler or a rebalance callback cannot poll");
        }
    }

    @Override
    void requireMayWaitForTurn() {
        super.requireMayWaitForTurn();
        if (running && !Thread.holdsLock(this)) {
            throw new IllegalStateException(
                    "another thread is running this consumer; make the call from its handler, or stop it first");
        }
    }

    @Override
    void requireMayClose() {
        super.requireMayClose();
        if (Thread.holdsLock(this) && inCallback) {
            throw new IllegalStateException(
                    "a rebalance callback cannot close its consumer or its client; call stop or wakeUp");
        }
    }

    /** A handler that is finishing, and the last callback, may still use a consumer that is being closed. */
    @Override
    boolean isUsable() {
        return !left;
    }

    private final class Callbacks implements Member.Listener {
        private final BiConsumer<GroupConsumer, List<TopicPartition>> assigned;
        private final BiConsumer<GroupConsumer, List<TopicPartition>> revoked;
        private final BiConsumer<GroupConsumer, List<TopicPartition>> lost;

        Callbacks(GroupConsumerBuilder terms) {
            assigned = terms.onAssigned;
            revoked = terms.onRevoked;
            lost = terms.onLost;
        }

        @Override
        public void onAssigned(List<TopicPartition> partitions) {
            call(assigned, partitions);
        }

        @Override
        public void onRevoked(List<TopicPartition> partitions) {
            call(revoked, partitions);
        }

        @Override
        public void onLost(List<TopicPartition> partitions) {
            call(lost, partitions);
        }

        private void call(BiConsumer<GroupConsumer, List<TopicPartition>> callback, List<TopicPartition> partitions) {
            inCallback = true;
            try {
                callback.accept(GroupConsumer.this, partitions);
            } finally {
                inCallback = false;
            }
        }
    }
}
