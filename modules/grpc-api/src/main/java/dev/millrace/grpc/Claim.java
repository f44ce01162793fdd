package dev.millrace.grpc;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.Offset;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.Error;
import dev.millrace.service.Service;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One partition of a member: it finds where to start, has the partition read, and finds where to go on after trouble. */
final class Claim {
    private static final long METADATA_CHECK_MS = 20;

    /** A committed leader epoch that this node has not heard of by then is taken to be a mistake. */
    private static final long METADATA_PATIENCE_MS = 5000;

    private static final long RETRY_MS = 1000;

    /** Hears what the member must be told. */
    interface Listener {
        void placed(Claim claim, Offset start);

        /** The claim does nothing more until {@code onTold} runs. */
        void troubled(Claim claim, Error error, OptionalLong movedTo, Runnable onTold);
    }

    /** What the claims of one member share. */
    record Context(Service service, Call<?> call, Feed feed, Commits commits, long startAt, Listener listener) {}

    final PartitionId partition;

    private final Context context;
    private String topic;
    private @Nullable Bookmark bookmark;
    private boolean dropped;

    /** The topic's name may be left empty until the claim is placed. It is kept, since the topic may be deleted. */
    Claim(Context context, PartitionId partition, String topic) {
        this.context = context;
        this.partition = partition;
        this.topic = topic;
    }

    String topic() {
        return topic;
    }

    boolean isDropped() {
        return dropped;
    }

    /** Finds where to start, given the group's offset. */
    void place(@Nullable Offset committed) {
        place(committed, context.service.loop().nowMs() + METADATA_PATIENCE_MS);
    }

    void read(Offset start) {
        read(start.offset(), History.endingIn(start.leaderEpoch(), start.offset()));
    }

    /** Nothing more of the partition is read, sent or committed. */
    void drop() {
        dropped = true;
        context.feed.remove(partition);
    }

    private void place(@Nullable Offset committed, long patienceEndMs) {
        MetadataImage image = context.service.metadata().image();
        Topic known = image.topic(partition.topicId());
        PartitionState state = image.partition(partition);
        boolean isPatient = context.service.loop().nowMs() < patienceEndMs;
        if (known == null
                || state == null
                || (committed != null && committed.leaderEpoch() > state.leaderEpoch() && isPatient)) {
            later(METADATA_CHECK_MS, () -> place(committed, patienceEndMs)); // The coordinator is ahead of this node.
            return;
        }
        topic = known.name();
        if (committed != null) {
            context.listener.placed(this, committed);
        } else {
            find(context.startAt, this::startAtEdge);
        }
    }

    /** The end is committed first. Otherwise the next owner would start at a later end, and skip what lies between. */
    private void startAtEdge(long offset) {
        var start = new Offset(offset, -1, "");
        if (context.startAt == Logs.LATEST) {
            context.commits.addAutomatic(
                    Map.of(partition, start), () -> step(() -> context.listener.placed(this, start)));
        } else {
            context.listener.placed(this, start);
        }
    }

    private void find(long edge, LongConsumer onFound) {
        open(error -> retry(error, () -> find(edge, onFound))).find(edge, onFound);
    }

    private void read(long offset, History history) {
        bookmark = open(this::recover);
        bookmark.start(offset, history);
    }

    private Bookmark open(Consumer<Error> onFailed) {
        return context.feed.add(topic, partition, Logs.ANY_LEADER_EPOCH, onFailed);
    }

    private void recover(Error error) {
        Bookmark failed = Objects.requireNonNull(bookmark);
        long offset = failed.offset();
        LongConsumer moveTo =
                next -> context.listener.troubled(this, error, OptionalLong.of(next), () -> read(next, History.NONE));
        switch (ApiErrors.toFailure(error).code()) {
            case LOG_DIVERGED -> moveTo.accept(error.getDivergenceOffset());
            case OFFSET_OUT_OF_RANGE ->
                find(Logs.EARLIEST, start -> {
                    if (offset < start) {
                        moveTo.accept(start); // Whatever the member starts at, it skips nothing that is still kept.
                    } else {
                        find(context.startAt, moveTo);
                    }
                });
            case UNKNOWN_LEADER_EPOCH -> retry(error, () -> read(offset, History.NONE));
            default -> retry(error, () -> read(offset, failed.history()));
        }
    }

    private void retry(Error error, Runnable task) {
        if (ApiErrors.toFailure(error).code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
            later(RETRY_MS, task); // The topic is gone, and the coordinator is about to revoke it.
        } else {
            context.listener.troubled(this, error, OptionalLong.empty(), () -> later(RETRY_MS, task));
        }
    }

    private void later(long delayMs, Runnable task) {
        context.service.loop().schedule(delayMs, () -> step(task));
    }

    private void step(Runnable task) {
        if (!dropped) {
            context.call.guarded(task);
        }
    }
}
