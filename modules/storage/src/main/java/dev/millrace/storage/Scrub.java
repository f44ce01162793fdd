package dev.millrace.storage;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads every segment back, slowly and for ever, to find the damage that no reader meets, and to mend indexes. */
final class Scrub {
    private static final int MAX_STEP_BYTES = 1 << 20;
    private static final int STEPS_A_SECOND = 4;

    /** A segment as it was when the pass began, so that no writer can outrun the scrub. */
    private record Stop(PartitionLog log, Segment segment) {}

    private final StoreParts parts;
    private final Loop loop;
    private final LogTable logs;
    private final RepairMeters meters;
    private final Deque<Stop> route = new ArrayDeque<>();
    private SegmentIndex.@Nullable Point point;
    private @Nullable Timer timer;
    private long bytesPerSecond;
    /** Whether it stands still until its rate is raised from 0. */
    private boolean paused;

    private boolean closed;

    Scrub(StoreParts parts, LogTable logs, RepairMeters meters) {
        this.parts = parts;
        this.loop = parts.loop();
        this.logs = logs;
        this.meters = meters;
        this.bytesPerSecond = parts.sizes().settings().scrubBytesPerSecond();
    }

    /** The first pass begins at a random segment, or a node that restarts often would never reach the last ones. */
    void start() {
        paused = bytesPerSecond == 0;
        if (!paused) {
            restThenPass(
                    parts.sizes().settings().checkpointIntervalMs(),
                    loop.random().nextInt(Integer.MAX_VALUE));
        }
    }

    /** From the next step on; 0 pauses it. */
    void setBytesPerSecond(long rate) {
        bytesPerSecond = rate;
        if (paused && rate > 0 && !closed) {
            paused = false;
            if (route.isEmpty()) {
                start();
            } else {
                step();
            }
        }
    }

    void close() {
        closed = true;
        if (timer != null) {
            timer.cancel();
        }
    }

    private void restThenPass(long restMs, int rotation) {
        timer = loop.schedule(restMs, () -> {
            List<Stop> stops = new ArrayList<>();
            logs.all().forEach(log -> log.segments().forEach(segment -> stops.add(new Stop(log, segment))));
            Collections.rotate(stops, rotation);
            route.addAll(stops);
            step();
        });
    }

    private void step() {
        if (bytesPerSecond == 0) {
            paused = true;
            return;
        }
        for (Stop stop = route.peek(); stop != null; stop = route.peek()) {
            SegmentIndex.Point from = point == null ? SegmentIndex.Point.startOf(stop.segment()) : point;
            long offset = Math.max(from.offset(), stop.log().start());
            Segment segment = stop.log().committedAt(offset);
            if (segment != null
                    && segment.isSameFileAs(stop.segment())
                    && offset < stop.segment().endOffset()) {
                inspect(stop.log(), segment, from);
                return;
            }
            leaveSegment();
        }
        restThenPass(parts.sizes().settings().scrubRestMs(), 0);
    }

    private void inspect(PartitionLog log, Segment segment, SegmentIndex.Point from) {
        LeaderEpochs leaderEpochs = log.leaderEpochs();
        long logStart = log.start();
        long stepBytes = Math.min(MAX_STEP_BYTES, bytesPerSecond / STEPS_A_SECOND);
        parts.reads()
                .check(
                        reader -> {
                            SegmentIndex.Point first = reader.skipDeleted(segment, from, logStart);
                            return reader.inspect(segment, leaderEpochs, first, first.position() + stepBytes);
                        },
                        inspection -> {
                            Flaw flaw = inspection.flaw();
                            if (flaw != null) {
                                logs.damage().suspect(log, flaw, Damage.FoundBy.SCRUB);
                            }
                            meters.recordScrubbed(inspection);
                            point = inspection.next();
                            payFor(inspection.checkedBytes());
                        },
                        failure -> {
                            leaveSegment();
                            payFor(0);
                        });
    }

    private void leaveSegment() {
        route.remove();
        point = null;
    }

    /** A step costs at least an index interval, which bounds the files opened a second too. */
    private void payFor(long bytes) {
        if (!closed) {
            long chargedBytes = Math.max(bytes, parts.sizes().indexIntervalBytes());
            long waitMs = bytesPerSecond == 0 ? 0 : chargedBytes * 1000 / bytesPerSecond;
            timer = loop.schedule(Math.max(1, waitMs), this::step);
        }
    }
}
