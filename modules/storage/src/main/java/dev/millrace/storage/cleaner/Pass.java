package dev.millrace.storage.cleaner;

import static java.util.Objects.requireNonNull;

import dev.millrace.storage.CleanableLog;
import dev.millrace.storage.Cleaning;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One cleaning of one log: a {@link Survey}, and then a {@link Sifting} and a swap for each group of segments. Groups
 * go in offset order, so wherever a pass stops, no value has outlived its tombstone. On the loop.
 */
final class Pass {
    /** How long after a swap the room of the replaced segments may be expected back. */
    private static final long ROOM_PATIENCE_MS = 10_000;

    private final CleanableLog log;
    private final Cleaning cleaning;
    private final Scope scope;
    private final Steps steps;
    private final CleanerMeters meters;
    private final Consumer<Outcome> onEnded;
    private final Marks marks;

    private @Nullable Survey survey;
    private Survey.@Nullable Findings findings;
    private List<Surveyed> left = List.of();
    private @Nullable Sifting sifting;
    private Gain gain = Gain.NONE;
    private long patientUntilMs = Long.MIN_VALUE;
    private boolean stopped;
    private boolean over;

    /** {@code onEnded} runs once: for a pass that succeeds, some time after it {@link #isOver}. */
    Pass(CleanableLog log, Scope scope, Steps steps, CleanerMeters meters, Consumer<Outcome> onEnded) {
        this.log = log;
        this.cleaning = log.beginCleaning();
        this.scope = scope;
        this.steps = steps;
        this.meters = meters;
        this.onEnded = onEnded;
        Workshop workshop = steps.workshop();
        this.marks = new Marks(scope.memory(), workshop.scratch(), workshop.effort());
        this.survey = new Survey(cleaning, scope, marks, workshop);
    }

    /** Hands exactly one step to {@link Steps}. */
    void step() {
        if (!holds()) {
            end(new Outcome.Abandoned());
        } else if (survey != null) {
            advance(survey);
        } else if (sifting != null) {
            advance(sifting);
        } else {
            beginGroup();
        }
    }

    /** Makes the next step its last. */
    void stop() {
        stopped = true;
    }

    /** Whether it needs no more steps. */
    boolean isOver() {
        return over;
    }

    /** Whether all that the pass goes by is still true. */
    private boolean holds() {
        return !stopped
                && cleaning.isValid()
                && log.policy().compaction().equals(scope.policy().compaction())
                && (findings == null || findings.expiredEnd() <= log.removalBound());
    }

    private void advance(Survey current) {
        steps.run(current::advance, () -> onSurveyed(current.findings()), this::onFailed);
    }

    private void advance(Sifting current) {
        steps.run(current::advance, () -> swap(current), this::onFailed);
    }

    private void onSurveyed(Survey.Findings found) {
        survey = null;
        findings = found;
        left = found.segments();
        if (found.spilled()) {
            meters.recordOverflow();
        }
    }

    private void beginGroup() {
        long roomBytes = steps.roomBytes();
        while (!left.isEmpty()) {
            List<Surveyed> group = Grouping.first(left, scope.policy(), roomBytes);
            if (left.get(0).summary().endOffset() <= log.start() || Grouping.staysAsItIs(group)) {
                left = left.subList(1, left.size());
            } else if (group.get(0).expectedBytes() > roomBytes) {
                awaitRoom(group.get(0).expectedBytes());
                return;
            } else {
                left = left.subList(group.size(), left.size());
                sifting = new Sifting(cleaning, group, scope.tombstones(), marks, steps.workshop());
                advance(sifting);
                return;
            }
        }
        finish();
    }

    private void awaitRoom(long bytes) {
        if (steps.nowMs() < patientUntilMs) {
            steps.idle();
        } else {
            end(new Outcome.Failed(Effort.noRoomFor("a new segment of " + bytes + " bytes")));
        }
    }

    private void swap(Sifting finished) {
        if (!holds()) {
            return;
        }
        sifting = null;
        Gain gained = finished.gain();
        // Should the pass end here, the tombstones in the rest have not been seen to.
        long dueMs = requireNonNull(findings).hasTombstones() ? Times.AT_ONCE : Times.NEVER;
        if (cleaning.swap(finished.rewrite(), finished.endOffset(), dueMs, durable -> {})) {
            gain = gain.plus(gained);
            meters.recordSwap(gained);
            patientUntilMs = steps.nowMs() + ROOM_PATIENCE_MS;
        } else {
            stop();
        }
    }

    private void finish() {
        WaitingTombstones waiting = requireNonNull(findings).waiting();
        var done = new Outcome.Done(scope.end(), gain, waiting);
        cleaning.swap(
                null,
                scope.end(),
                waiting.earliestMs(),
                durable -> onEnded.accept(durable ? done : new Outcome.Abandoned()));
        release();
    }

    private void onFailed(IOException cause) {
        end(cleaning.onFailed(cause) ? new Outcome.Failed(cause) : new Outcome.Abandoned());
    }

    private void end(Outcome outcome) {
        if (sifting != null) {
            cleaning.abort(sifting.rewrite());
        }
        release();
        onEnded.accept(outcome);
    }

    private void release() {
        over = true;
        Closeable cursor = steps.workshop().cursor();
        steps.release(survey == null ? List.of(cursor, marks) : List.of(cursor, marks, survey));
    }
}
