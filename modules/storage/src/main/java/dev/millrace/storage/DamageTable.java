package dev.millrace.storage;

import dev.millrace.proto.Failure;
import dev.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The damage of a store that is not over, and the readers who wait for it to be. It is kept in memory only. */
final class DamageTable {
    static final long READER_PATIENCE_MS = 400;

    /** What does not fit is found again later. */
    private static final int MAX_PER_LOG = 64;

    private final Loop loop;
    private final Map<PartitionLog, List<Damage>> byLog = new LinkedHashMap<>();
    private final AtomicInteger openCount = new AtomicInteger();
    private final AtomicInteger stoppedLogs = new AtomicInteger();
    private Consumer<Damage> onSuspected = damage -> {};
    private boolean closed;

    DamageTable(Loop loop) {
        this.loop = loop;
    }

    /** The listener hears of what is suspected already, and then of each new suspicion. */
    void watch(Consumer<Damage> listener) {
        onSuspected = listener;
        all().forEach(listener);
    }

    List<Damage> all() {
        return byLog.values().stream().flatMap(List::stream).toList();
    }

    /** From any thread. */
    int openCount() {
        return openCount.get();
    }

    /** From any thread. */
    int stoppedLogs() {
        return stoppedLogs.get();
    }

    /** The damage that the flaw belongs to, old or new; none if it is not taken up. */
    @Nullable
    Damage suspect(PartitionLog log, Flaw flaw, Damage.FoundBy foundBy) {
        Damage replacing = replacing(log, flaw.segment());
        Damage known = replacing != null ? replacing : at(log, flaw);
        if (known != null || closed || !log.holds(flaw) || of(log).size() >= MAX_PER_LOG) {
            return known;
        }
        var damage = new Damage(log, flaw, foundBy);
        damage.awaitedUntilMs = loop.nowMs() + READER_PATIENCE_MS;
        byLog.computeIfAbsent(log, first -> new ArrayList<>()).add(damage);
        openCount.incrementAndGet();
        onSuspected.accept(damage);
        return damage;
    }

    /** The damage for which the segment is being replaced, which stands for all the damage in it. */
    @Nullable
    Damage replacing(PartitionLog log, Segment segment) {
        return of(log).stream()
                .filter(damage -> damage.flaw.segment().isSameFileAs(segment) && damage.replacement() != null)
                .findFirst()
                .orElse(null);
    }

    /** Runs the task later, when the damage has changed or has been waited for long enough. False if it already has. */
    boolean await(Damage damage, Runnable task) {
        long leftMs = damage.awaitedUntilMs - loop.nowMs();
        if (leftMs <= 0) {
            return false;
        }
        if (damage.readers.isEmpty()) {
            loop.schedule(leftMs, () -> wakeReaders(damage));
        }
        damage.readers.add(task);
        return true;
    }

    /** The damage now starts at this flaw. If other damage does too, that takes over. */
    void move(Damage damage, Flaw flaw) {
        if (at(damage.log, flaw) != null) {
            end(damage);
            return;
        }
        damage.flaw = flaw;
        damage.awaitedUntilMs = loop.nowMs() + READER_PATIENCE_MS;
        setHopeless(damage, null);
        wakeReaders(damage);
    }

    void end(Damage damage) {
        damage.over = true;
        damage.replaceBy(null);
        openCount.decrementAndGet();
        byLog.computeIfPresent(damage.log, (log, list) -> list.remove(damage) && list.isEmpty() ? null : list);
        setHopeless(damage, null);
        wakeReaders(damage);
    }

    /** A log is stopped while any of its damage is hopeless. */
    void setHopeless(Damage damage, @Nullable Failure why) {
        damage.hopeless = why;
        Failure first = of(damage.log).stream()
                .map(each -> each.hopeless)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if ((first == null) != (damage.log.whyStopped() == null)) {
            stoppedLogs.addAndGet(first == null ? -1 : 1);
        }
        damage.log.setStopped(first);
    }

    /** After a truncation, a deletion, a swap or a move of the start. What lies below that may be in nobody's way. */
    void forgetDropped(PartitionLog log) {
        for (Damage damage : List.copyOf(of(log))) {
            if (!log.holds(damage.flaw)) {
                end(damage);
            } else if (damage.flaw.offset() < log.start()) {
                onSuspected.accept(damage);
            }
        }
    }

    void close() {
        closed = true;
        all().forEach(this::end);
    }

    private List<Damage> of(PartitionLog log) {
        return byLog.getOrDefault(log, List.of());
    }

    private @Nullable Damage at(PartitionLog log, Flaw flaw) {
        return of(log).stream()
                .filter(damage -> damage.flaw.isAtSamePlaceAs(flaw))
                .findFirst()
                .orElse(null);
    }

    private void wakeReaders(Damage damage) {
        damage.readers.forEach(loop::execute);
        damage.readers.clear();
    }
}
