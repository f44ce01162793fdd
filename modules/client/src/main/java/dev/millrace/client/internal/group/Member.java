package dev.millrace.client.internal.group;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.consume.Reading;
import dev.millrace.client.internal.consume.Readings;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.GroupPlacement;
import dev.millrace.proto.v1.GroupSubscription;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The heart of a group consumer. Each {@link #take} joins if need be, carries out the group's changes, commits if that
 * is due, and hands out records if the lease holds. Methods are for the polling thread unless they say otherwise.
 */
public final class Member {
    /** Runs inside {@link #take} and {@link #close}, and never with an empty list. It may seek and commit. */
    public interface Listener {
        void onAssigned(List<TopicPartition> partitions);

        /** They are the member's until this returns. */
        void onRevoked(List<TopicPartition> partitions);

        /** They may be another's already. */
        void onLost(List<TopicPartition> partitions);
    }

    private static final Logger log = LoggerFactory.getLogger(Member.class);

    private final Transport transport;
    private final ClusterView cluster;
    private final MemberSettings settings;
    private final Readings readings;
    private final Holdings holdings;
    private final Listener listener;
    private final Runnable onNews;
    private final AtomicInteger streamNumbers = new AtomicInteger();

    private volatile @Nullable Membership membership;
    private GroupSubscription subscription = GroupSubscription.getDefaultInstance();
    /** Why the group will not have this member. */
    private @Nullable Failure refusal;
    /** Since joining. A refusal may then be of an earlier subscription, so the member tries the present one. */
    private boolean resubscribed;

    private long commitDueMs = Long.MIN_VALUE;

    /** {@code onNews} runs, on the transport's thread, whenever {@link #take} has something new to do. */
    public Member(
            Transport transport,
            ClusterView cluster,
            MemberSettings settings,
            Readings readings,
            Listener listener,
            Runnable onNews) {
        this.transport = transport;
        this.cluster = cluster;
        this.settings = settings;
        this.readings = readings;
        this.holdings = new Holdings(readings, settings);
        this.listener = listener;
        this.onNews = onNews;
    }

    /** Needed before the first {@link #take}. A member that was refused tries again. */
    public void subscribe(GroupSubscription other) {
        subscription = other;
        refusal = null;
        resubscribed = true;
        Membership current = membership;
        transport.execute(() -> {
            // Asked for now and together, the leaders are known by the time that partitions are assigned.
            cluster.follow(GroupPlacement.TOPIC);
            other.getTopicsList().forEach(cluster::follow);
            if (current != null) {
                current.subscribe(other);
            }
        });
    }

    /**
     * The next records, if any are there. Those that it returned before now count as processed.
     *
     * @throws MillraceException if the group refuses the member, or a partition cannot go on
     */
    public List<StoredRecord> take(int maxRecords) {
        holdings.markProcessedInHand();
        Membership current = joined();
        long nowMs = transport.nowMs();
        current.onPoll(nowMs);
        for (var change = current.nextChange(); change != null; change = current.nextChange()) {
            if (change.isAssignment()) {
                takeUp(change.grants());
            } else {
                giveUp(current, change.grants());
            }
            nowMs = transport.nowMs();
        }
        if (!current.holdsLease(nowMs)) {
            return List.of();
        }
        if (settings.commitsByItself() && nowMs >= commitDueMs) {
            commitDueMs = nowMs + settings.commitIntervalMs();
            var unused = commitByItself(holdings.markAllProcessed(readings.partitions()));
        }
        return holdings.take(maxRecords);
    }

    /** The longest that a poll may wait before it calls {@link #take} again, though there is no news. */
    public long longestWaitMs() {
        long waitMs = settings.processingTimeoutMs() / 2;
        return settings.commitsByItself() ? Math.min(waitMs, settings.commitIntervalMs()) : waitMs;
    }

    private Membership joined() {
        Membership current = membership;
        Failure end = current == null ? null : current.whyEnded();
        if (end != null) {
            boolean wasDropped = end.code() == ErrorCode.FENCED_MEMBER || end.code() == ErrorCode.UNKNOWN_MEMBER;
            if (!wasDropped && !resubscribed) {
                refusal = end.code().because("group '" + settings.group() + "': " + end.message());
            }
            current = null;
            membership = null;
            lose(end);
        }
        if (refusal != null) {
            throw MillraceException.of(refusal, false);
        }
        if (current == null) {
            current =
                    new Membership(transport, cluster, settings, subscription, streamNumbers::incrementAndGet, onNews);
            membership = current;
            resubscribed = false;
            transport.execute(current::start);
        }
        return current;
    }

    private void takeUp(List<Grant> grants) {
        grants.forEach(holdings::add);
        log.info("Group '{}' assigned {}", settings.group(), brief(partitionsOf(grants)));
        cluster.meters().onAssigned(grants.size());
        listener.onAssigned(partitionsOf(grants));
    }

    private void giveUp(Membership current, List<Grant> grants) {
        List<TopicPartition> partitions = partitionsOf(grants);
        log.info("Group '{}' revoked {}", settings.group(), brief(partitions));
        try {
            revoke(partitions);
        } finally {
            transport.execute(() -> current.release(grants));
        }
    }

    /** If the listener throws, it may have failed to save what it processed, so nothing more is committed. */
    private void revoke(List<TopicPartition> partitions) {
        try {
            cluster.meters().onRevoked(partitions.size());
            listener.onRevoked(partitions);
            var unused = commitByItself(holdings.processed(partitions));
        } finally {
            partitions.forEach(holdings::remove);
        }
    }

    private void lose(Failure cause) {
        List<TopicPartition> partitions = readings.partitions();
        if (!partitions.isEmpty()) {
            log.warn("Lost {} of group '{}': {}", brief(partitions), settings.group(), cause.message());
            partitions.forEach(holdings::remove);
            cluster.meters().onLost(partitions.size());
            listener.onLost(partitions);
        }
    }

    /** The reading's partition must be assigned. Its offset counts as the processed one. */
    public void seek(Reading reading) {
        holdings.seek(reading);
    }

    public void markProcessed(StoredRecord record) {
        holdings.markProcessed(record);
    }

    /** The record was not processed after all, and is the next that its partition gives. */
    public void putBack(StoredRecord record) {
        holdings.putBack(record);
    }

    /** An automatic commit now, unless they are manual. It never fails: a failure is logged. */
    public CompletableFuture<?> commitProcessed() {
        return commitByItself(holdings.processed(readings.partitions()));
    }

    /** Commits all that has been handed out. */
    public CompletableFuture<@Nullable Void> commit() {
        return commit(holdings.markAllProcessed(readings.partitions()), false);
    }

    /** On any thread. Commits take effect in the order of the calls. */
    public CompletableFuture<@Nullable Void> commit(Map<TopicPartition, CommittedOffset> offsets) {
        holdings.onCommitAsked(offsets);
        return commit(offsets, true);
    }

    private CompletableFuture<@Nullable Void> commit(
            Map<TopicPartition, CommittedOffset> offsets, boolean evenIfStored) {
        Membership current = membership;
        if (offsets.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        if (current == null) {
            Failure refused = Membership.notOwner(offsets.keySet().iterator().next(), "it is not in the group");
            return CompletableFuture.failedFuture(MillraceException.of(refused, false));
        }
        return transport.start(() -> current.commit(offsets, evenIfStored));
    }

    private CompletableFuture<?> commitByItself(Map<TopicPartition, CommittedOffset> offsets) {
        return commit(settings.commitsByItself() ? offsets : Map.of(), false).exceptionally(failure -> {
            Throwable cause = failure.getCause() == null ? failure : failure.getCause();
            log.warn("Group '{}' may read some records again: {}", settings.group(), cause.getMessage());
            return null;
        });
    }

    /** Gives up every partition, committing only what counts as processed, and leaves. See {@link #left}. */
    public void close() {
        Membership current = membership;
        try {
            Failure out = current == null ? null : current.whyOut();
            if (out != null) {
                lose(out);
            } else if (!readings.partitions().isEmpty()) {
                holdings.putBackInHand(); // The listener may commit or store the positions.
                revoke(readings.partitions());
            }
        } finally {
            readings.close();
            if (current != null) {
                transport.execute(() -> current.leave("it was closed"));
            }
        }
    }

    /** After {@link #close}: completes when the member is out, or has given up saying so. */
    public CompletableFuture<?> left() {
        Membership current = membership;
        return current == null ? CompletableFuture.completedFuture(true) : current.end();
    }

    private static List<TopicPartition> partitionsOf(List<Grant> grants) {
        return grants.stream().map(grant -> grant.partition).toList();
    }

    private static String brief(List<TopicPartition> partitions) {
        int shown = Math.min(partitions.size(), 10);
        return partitions.subList(0, shown)
                + (shown < partitions.size() ? " and " + (partitions.size() - shown) + " more" : "");
    }
}
