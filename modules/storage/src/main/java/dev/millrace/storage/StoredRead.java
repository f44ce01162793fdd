package dev.millrace.storage;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One read of a log's segments, on the worker. If it meets damage it reports that, and waits a moment for a repair. */
final class StoredRead<T> {
    interface Job<T> {
        /** On the last try no repair is coming soon, so the job should get round the damage if it can. */
        T run(boolean lastTry) throws IOException;

        /** On the loop, once it has run. */
        default void release() {}
    }

    private final PartitionLog log;
    private final StoreParts store;
    private final DamageTable damageTable;
    private final Supplier<Job<T>> plan;
    private final Consumer<T> discard;
    private final Consumer<Result<T>> callback;
    private final int cutsAtStart;
    private final long patientUntilMs;

    /** Each try gets a new job from {@code plan}. A result that comes too late is freed by {@code discard}. */
    StoredRead(
            PartitionLog log,
            StoreParts store,
            DamageTable damageTable,
            Supplier<Job<T>> plan,
            Consumer<T> discard,
            Consumer<Result<T>> callback) {
        this.log = log;
        this.store = store;
        this.damageTable = damageTable;
        this.plan = plan;
        this.discard = discard;
        this.callback = callback;
        this.cutsAtStart = log.cuts();
        this.patientUntilMs = store.loop().nowMs() + DamageTable.READER_PATIENCE_MS;
    }

    void start() {
        attempt(false, this::awaitRepair);
    }

    private void attempt(boolean lastTry, Consumer<IOException> onFailure) {
        Job<T> job = plan.get();
        Consumer<T> onDone = value -> {
            job.release();
            succeed(value);
        };
        store.reads().submit(() -> job.run(lastTry), onDone, cause -> {
            job.release();
            onFailure.accept(cause);
        });
    }

    private void awaitRepair(IOException cause) {
        if (isStale() || !(cause instanceof Flaw flaw)) {
            fail(cause);
            return;
        }
        Damage damage = damageTable.suspect(log, flaw, Damage.FoundBy.READ);
        boolean waits = damage != null
                && store.loop().nowMs() < patientUntilMs
                && damageTable.await(damage, () -> retry(flaw, this::start));
        if (!waits) {
            retry(flaw, () -> attempt(true, again -> fail(flaw)));
        }
    }

    private void retry(Flaw flaw, Runnable attempt) {
        if (isStale() || log.isClosed()) {
            fail(flaw);
        } else {
            attempt.run();
        }
    }

    private void succeed(T value) {
        if (isStale()) {
            discard.accept(value);
            failAsStale();
        } else {
            callback.accept(Result.ok(value));
        }
    }

    private void fail(IOException cause) {
        if (isStale()) {
            failAsStale();
        } else {
            callback.accept(store.reads().failure(log.id(), cause).asResult());
        }
    }

    private boolean isStale() {
        return log.cuts() != cutsAtStart;
    }

    private void failAsStale() {
        String what = log.isDeleted() ? "deleted" : "truncated";
        callback.accept(ErrorCode.NOT_LEADER
                .because("log " + log.id() + " was " + what + " while it was being read")
                .asResult());
    }
}
