package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.InternalLogs.Replica;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A table from its opening to its end, within one leader epoch.
 *
 * <p>A read takes its part of the overlay at once, and queues for the store behind the applies that have been started.
 * So it sees exactly the writes that were called before it.
 */
final class LedTable implements Table {
    /** A call that awaits its answer: a read until it has its result, and anything else until its batch is committed. */
    private static final class Call {
        final Consumer<Failure> onFailure;

        @Nullable
        Runnable answer;

        @Nullable
        Draft draft;

        Call(Consumer<Failure> onFailure) {
            this.onFailure = onFailure;
        }
    }

    private final TableParts parts;
    private final Shelf shelf;
    private final Consumer<Failure> onEnded;
    private final Setback setback;
    private final Outbox outbox;
    private final Overlay overlay;
    private final Queue<Call> calls = new ArrayDeque<>();

    /** The store has all below this. At 0 it is not asked, and so need not be open. */
    private long storedEnd;

    private @Nullable Failure whyEnded;
    private boolean endAnnounced;
    private boolean turnRequested;

    /** The store has all of the replica's log. */
    LedTable(TableParts parts, Shelf shelf, Replica replica, Setback setback, Consumer<Failure> onEnded) {
        this.parts = parts;
        this.shelf = shelf;
        this.onEnded = onEnded;
        this.setback = setback;
        this.outbox = new Outbox(parts.loop(), replica, replica.ledEpoch(), this::settle);
        this.overlay = new Overlay(parts.backlog());
        this.storedEnd = replica.end();
    }

    @Override
    public void write(List<Entry> entries, Consumer<Optional<Failure>> callback) {
        Call call = enqueue(failure -> callback.accept(Optional.of(failure)));
        call.answer = () -> callback.accept(Optional.empty());
        long bytes = Draft.bytesOf(entries);
        if (bytes > WRITE_BYTES_MAX) {
            doom(ErrorCode.COORDINATOR_NOT_AVAILABLE.because(
                    "a change of " + bytes + " bytes is over the limit of " + WRITE_BYTES_MAX));
        }
        if (whyEnded == null && !(entries.isEmpty() && parts.hearsController().getAsBoolean())) {
            call.draft = outbox.add(entries);
            overlay.put(entries, call.draft);
        }
    }

    @Override
    public void get(List<ByteString> keys, Consumer<Result<Map<ByteString, ByteString>>> callback) {
        Map<ByteString, ByteString> found = new LinkedHashMap<>();
        List<ByteString> missed = new ArrayList<>();
        List<ByteString> asked = List.copyOf(keys);
        for (ByteString key : asked) {
            Entry entry = overlay.get(key);
            if (entry == null) {
                missed.add(key);
            } else if (entry.value() != null) {
                found.put(key, entry.value());
            }
        }
        UnaryOperator<Map<ByteString, ByteString>> inOrder = stored -> {
            Map<ByteString, ByteString> all = new LinkedHashMap<>();
            asked.forEach(key -> all.computeIfAbsent(key, absent -> found.getOrDefault(key, stored.get(key))));
            return all;
        };
        read(missed.isEmpty() ? null : store -> shelf.get(store, missed), Map.of(), inOrder, callback);
    }

    @Override
    public void scan(ByteString prefix, ByteString after, int limit, Consumer<Result<List<Entry>>> callback) {
        KeyRange range = KeyRange.after(prefix, after);
        List<Entry> overlaid = overlay.scan(range, limit);
        long deleted = overlaid.stream().filter(entry -> entry.value() == null).count();
        int enough = (int) Math.min(limit + deleted, Integer.MAX_VALUE);
        read(
                store -> shelf.scan(store, range, enough),
                List.of(),
                stored -> Overlay.merge(stored, overlaid, limit),
                callback);
    }

    @Override
    public void confirmLeadership() {
        Call call = enqueue(failure -> {});
        call.answer = () -> {};
        if (whyEnded == null) {
            call.draft = outbox.add(List.of());
        }
    }

    @Override
    public @Nullable Failure obstacle() {
        Failure obstacle = whyEnded != null ? whyEnded : setback.recent();
        return obstacle != null ? obstacle : parts.backlog().whyOver(Backlog.BUSY_BYTES);
    }

    boolean isQuiet() {
        return outbox.isQuiet();
    }

    /** The store reflects the log up to here. */
    void stored(long end) {
        if (end < storedEnd) {
            end(ErrorCode.COORDINATOR_NOT_AVAILABLE.because("the coordinator's log has been cut short"));
        }
        storedEnd = end;
        overlay.forget(end);
    }

    /** Ends the table here and now. */
    void end(Failure why) {
        doom(why);
        answer();
    }

    private <T> void read(Store.@Nullable Job<T> job, T nothing, UnaryOperator<T> merge, Consumer<Result<T>> callback) {
        Call call = enqueue(failure -> callback.accept(failure.asResult()));
        Consumer<T> found = stored -> call.answer = () -> callback.accept(Result.ok(merge.apply(stored)));
        if (job == null || storedEnd == 0 || whyEnded != null) {
            found.accept(nothing);
        } else {
            parts.store().submit(job, found.andThen(stored -> answer()));
        }
    }

    private Call enqueue(Consumer<Failure> onFailure) {
        var call = new Call(onFailure);
        calls.add(call);
        parts.backlog().add(Backlog.ITEM_BYTES);
        Failure overload = parts.backlog().whyOver(Backlog.BYTES_MAX);
        if (overload != null) {
            doom(overload);
        }
        requestTurn();
        return call;
    }

    private void settle(Draft draft, AppendOutcome outcome) {
        if (outcome instanceof AppendOutcome.Done done) {
            draft.state = Draft.State.COMMITTED;
            draft.end = done.baseOffset() + draft.entries.size();
            overlay.forget(storedEnd);
        } else if (outcome instanceof AppendOutcome.Refused refused) {
            refuse(draft, translate(refused.failure()));
        } else if (outcome instanceof AppendOutcome.Unknown unknown) {
            doom(translate(unknown.failure()));
        }
        requestTurn();
    }

    /** A probe is no exception: a successor with room and replicas may be committing, unknown to this node. */
    private void refuse(Draft draft, Failure why) {
        draft.state = Draft.State.UNWRITTEN;
        setback.refused(why);
        doom(why);
    }

    /** Takes no more writes from now on. Nobody hears of it until {@link #answer}, since this may be inside a call. */
    private void doom(Failure why) {
        if (whyEnded == null) {
            whyEnded = why;
            outbox.discardUnsent();
            overlay.forget(Long.MAX_VALUE);
        }
    }

    private void requestTurn() {
        if (!turnRequested) {
            turnRequested = true;
            parts.loop().execute(() -> {
                turnRequested = false;
                outbox.send();
                answer();
            });
        }
    }

    private void answer() {
        while (whyEnded == null && !calls.isEmpty()) {
            Call first = calls.element();
            if (first.answer == null || (first.draft != null && first.draft.state != Draft.State.COMMITTED)) {
                return;
            }
            calls.remove();
            parts.backlog().add(-Backlog.ITEM_BYTES);
            first.answer.run();
        }
        if (whyEnded != null) {
            failCalls(whyEnded);
        }
    }

    /** Those that are made meanwhile wait for another turn, so that a caller who retries cannot hold the loop. */
    private void failCalls(Failure why) {
        if (!endAnnounced) {
            endAnnounced = true;
            onEnded.accept(why);
        }
        for (int left = calls.size(); left > 0; left--) {
            Call call = calls.remove();
            parts.backlog().add(-Backlog.ITEM_BYTES);
            boolean mayBeWritten = call.draft != null && call.draft.mayHaveChangedTheTable();
            call.onFailure.accept(
                    mayBeWritten
                            ? ErrorCode.TIMED_OUT.because(why.message() + "; the change may have been made")
                            : why);
        }
    }

    private static Failure translate(Failure failure) {
        return switch (failure.code()) {
            case NOT_LEADER, FENCED_LEADER_EPOCH, UNKNOWN_TOPIC_OR_PARTITION ->
                ErrorCode.NOT_COORDINATOR.because(failure.message());
            default -> ErrorCode.COORDINATOR_NOT_AVAILABLE.because("the coordinator cannot write: " + failure);
        };
    }
}
