package dev.millrace.grpc;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.Error;
import dev.millrace.service.Service;
import dev.millrace.storage.EpochEnd;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A reader's place in one partition, kept in a routed subscription. It reads under one leader epoch at a time, and
 * enters the next only once that leader's log is known to hold all that the reader has been given.
 */
final class Bookmark {
    /** A repair takes less, and so does news of a leader. What lasts this long is reported, so that someone hears why. */
    static final long PATIENCE_MS = 10_000;

    private static final long RETRY_MS = 100;

    /** What the bookmarks of one call share. */
    record Reading(Service service, Call<?> call, Subscription subscription, int partitionMaxBytes) {}

    final PartitionId partition;
    final int callerEpoch;

    private final Reading reading;
    private final Consumer<Error> onFailed;
    private History history = History.NONE;
    private long offset;
    private int leaderEpoch;
    private long patienceEndMs = Long.MAX_VALUE;
    private boolean closed;

    /** Finds the place anew, should it be deleted before the reader has heard of it. */
    private @Nullable Runnable relocation;

    /** {@code onFailed} hears why the partition cannot be read on. It is out of the subscription by then. */
    Bookmark(Reading reading, PartitionId partition, int callerEpoch, Consumer<Error> onFailed) {
        this.reading = reading;
        this.partition = partition;
        this.callerEpoch = callerEpoch;
        this.onFailed = onFailed;
    }

    long offset() {
        return offset;
    }

    History history() {
        return history;
    }

    /** Looks up an offset to start from, by a time as {@link Logs#findOffset} takes it. */
    void find(long timeMs, LongConsumer onFound) {
        reading.service
                .routedLogs()
                .findOffset(
                        partition,
                        callerEpoch,
                        timeMs,
                        found -> step(() -> {
                            if (found.isOk()) {
                                onFound.accept(found.value().offset());
                            } else if (!waitsOut(found.failure(), () -> find(timeMs, onFound))) {
                                fail(found.failure());
                            }
                        }));
    }

    /** Runs the task, which finds a place and starts there; and again if the log's start passes that place meanwhile. */
    void locate(Runnable findAndStart) {
        relocation = findAndStart;
        findAndStart.run();
    }

    void start(long from, History given) {
        offset = from;
        history = given;
        enterLeaderEpoch();
    }

    /** Whether what a poll has brought is for the client. If not, this deals with the failure. */
    boolean accept(Fetched fetched) {
        Failure failure = fetched.failure();
        if (failure == null) {
            patienceEndMs = Long.MAX_VALUE;
            relocation = null;
            return true;
        }
        reading.subscription.remove(partition);
        retryOrFail(failure);
        return false;
    }

    /** The client has been given these batches up to {@code end}. */
    void passed(Fetched fetched, long end) {
        history = history.after(fetched.batches(), offset, end, leaderEpoch);
        offset = end;
    }

    /** Has the next poll read from here. */
    void seek(long next) {
        reading.subscription.seek(partition, leaderEpoch, next, reading.partitionMaxBytes);
    }

    /** Leaves the subscription, and drops whatever is under way. */
    void close() {
        closed = true;
        reading.subscription.remove(partition);
    }

    private void enterLeaderEpoch() {
        Result<PartitionState> state = reading.service.metadata().image().partition(partition, Logs.ANY_LEADER_EPOCH);
        if (!state.isOk()) {
            fail(state.failure());
            return;
        }
        leaderEpoch = callerEpoch == Logs.ANY_LEADER_EPOCH ? state.value().leaderEpoch() : callerEpoch;
        if (history.isEmpty() || history.lastEpoch() == leaderEpoch) {
            seek(offset);
        } else if (history.lastEpoch() > leaderEpoch) {
            fail(ErrorCode.UNKNOWN_LEADER_EPOCH.because("the history has leader epoch " + history.lastEpoch()
                    + ", but this read is in epoch " + leaderEpoch + "; try again, or through another node"));
        } else {
            compare(history, offset, state.value().uncleanEpoch());
        }
    }

    /** Steps back through the history to an epoch that the leader has too. The logs agree at most up to the offset. */
    private void compare(History rest, long agreedEnd, int uncleanEpoch) {
        Consumer<Result<EpochEnd>> onAnswer = found -> {
            if (!found.isOk()) {
                retryOrFail(found.failure());
                return;
            }
            int sharedEpoch = found.value().leaderEpoch();
            long end = Math.min(agreedEnd, Math.min(found.value().end(), rest.endOf(sharedEpoch)));
            History earlier = rest.through(sharedEpoch);
            if (!earlier.isEmpty() && earlier.lastEpoch() < sharedEpoch) {
                compare(earlier, end, uncleanEpoch);
            } else if (end >= offset) {
                seek(offset);
            } else if (uncleanEpoch <= sharedEpoch && hasPatience()) {
                retry(RETRY_MS, this::enterLeaderEpoch); // A deposed leader can lack what a later one has committed.
            } else {
                diverged(end);
            }
        };
        reading.service
                .routedLogs()
                .findEpochEnd(partition, leaderEpoch, rest.lastEpoch(), found -> step(() -> onAnswer.accept(found)));
    }

    private void retryOrFail(Failure failure) {
        if (failure.code() == ErrorCode.FENCED_LEADER_EPOCH && callerEpoch == Logs.ANY_LEADER_EPOCH) {
            retry(0, this::enterLeaderEpoch);
        } else if (failure.code() == ErrorCode.OFFSET_OUT_OF_RANGE && relocation != null) {
            retry(0, relocation);
        } else if (!waitsOut(failure, this::enterLeaderEpoch)) {
            fail(failure);
        }
    }

    /** Has the step run again soon, if the failure may pass. How long to wait for a leader is the call's to say. */
    private boolean waitsOut(Failure failure, Runnable step) {
        boolean mayPass = switch (failure.code()) {
            case LEADER_NOT_AVAILABLE, NOT_LEADER, OFFSET_NOT_AVAILABLE, TIMED_OUT -> true;
            case UNKNOWN_LEADER_EPOCH -> callerEpoch == Logs.ANY_LEADER_EPOCH;
            case STORAGE_ERROR -> hasPatience();
            default -> false;
        };
        if (mayPass) {
            retry(RETRY_MS, step);
        }
        return mayPass;
    }

    private boolean hasPatience() {
        long nowMs = reading.service.loop().nowMs();
        patienceEndMs = Math.min(patienceEndMs, nowMs + reading.call.timeLeftMs(PATIENCE_MS));
        return nowMs + RETRY_MS < patienceEndMs;
    }

    private void retry(long delayMs, Runnable step) {
        reading.service.loop().schedule(delayMs, () -> step(step));
    }

    private void step(Runnable step) {
        if (!closed) {
            reading.call.guarded(step);
        }
    }

    private void diverged(long end) {
        Failure failure = ErrorCode.LOG_DIVERGED.because("the log lost its records from offset " + end
                + " on in a change of leader, and the reader had reached " + offset + "; read on from " + end);
        onFailed.accept(ApiErrors.toError(failure, false).toBuilder()
                .setDivergenceOffset(end)
                .build());
    }

    private void fail(Failure failure) {
        onFailed.accept(ApiErrors.toError(failure, false));
    }
}
