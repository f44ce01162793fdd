package dev.millrace.client.internal.consume;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.v1.EpochStart;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One pass over one partition. A seek cancels it and starts another, so what it had prefetched is known to be stale. */
public final class Reading {
    /** In place of an offset: wherever the partition starts. */
    public static final long START = -1;

    private final TopicView topic;
    private final TopicPartition partition;
    private volatile boolean cancelled;

    /** The polling thread's: the offset after the last record handed out. */
    long position;
    /** The polling thread's: that of the record just before the position, if it is known. */
    int leaderEpoch = CommittedOffset.NO_LEADER_EPOCH;
    /** The polling thread's. */
    boolean paused;
    /** The polling thread's: whether the fetcher has been told of it. */
    boolean started;

    /** The partition's end as a leader last gave it, or -1. */
    volatile long highWatermark = -1;
    /** The transport thread's: the offset after the last batch received. */
    long fetchOffset;

    /** The transport thread's: by this a new leader can tell whether it holds all that was received. */
    List<EpochStart> history = List.of();

    public Reading(TopicView topic, int index, long offset) {
        this.topic = topic;
        this.partition = new TopicPartition(topic.name(), index);
        this.position = offset;
        this.fetchOffset = offset;
    }

    /** With a leader epoch, the leader checks that it still holds the record before the offset. */
    public Reading(TopicView topic, int index, CommittedOffset place) {
        this(topic, index, place.offset());
        if (place.leaderEpoch() != CommittedOffset.NO_LEADER_EPOCH && place.offset() > 0) {
            leaderEpoch = place.leaderEpoch();
            history = List.of(EpochStart.newBuilder()
                    .setLeaderEpoch(leaderEpoch)
                    .setOffset(place.offset() - 1)
                    .build());
        }
    }

    /** Another pass, over what has not been handed out. */
    Reading rest() {
        CommittedOffset place = place();
        var rest = place == null
                ? new Reading(topic, partition.index(), START)
                : new Reading(topic, partition.index(), place);
        rest.highWatermark = highWatermark;
        return rest;
    }

    public TopicView topic() {
        return topic;
    }

    public TopicPartition partition() {
        return partition;
    }

    public long position() {
        return position;
    }

    /** The position, as it would be committed; null while that is just "the start". */
    public @Nullable CommittedOffset place() {
        return position == START ? null : new CommittedOffset(position, leaderEpoch, "");
    }

    /** Moves on over offsets that hold no record. */
    void skipTo(long offset) {
        if (offset > position) {
            position = offset;
            leaderEpoch = CommittedOffset.NO_LEADER_EPOCH;
        }
    }

    public OptionalLong lag() {
        long end = highWatermark;
        return end < 0 || position == START ? OptionalLong.empty() : OptionalLong.of(Math.max(0, end - position));
    }

    public boolean isPaused() {
        return paused;
    }

    /** On the polling thread. Nothing more of it is handed out. */
    public void cancel() {
        cancelled = true;
    }

    boolean isCancelled() {
        return cancelled;
    }
}
