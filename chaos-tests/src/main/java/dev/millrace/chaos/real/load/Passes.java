package dev.millrace.chaos.real.load;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.chaos.report.Findings;
import dev.millrace.client.Admin;
import dev.millrace.client.MillraceException;
import dev.millrace.client.SettingChange;
import dev.millrace.client.TopicPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RetriableException;

/**
 * A consumer of a topic that loses records. Each pass reads every partition from its start to its end, but for bulk that
 * it has read before, and follows the end until the next is due. The audit awaits a pass that finds nothing left to compact.
 */
final class Passes implements Workload {
    private static final double PASSES_PER_SECOND = 0.5;

    private final String name;
    private final Ledger ledger;
    private final Admin admin;
    private final Reading reading;
    private final RateLimiter pace = RateLimiter.create(PASSES_PER_SECOND);
    private final Repeater repeater;
    /** What this pass has read, by partition. */
    private final List<List<Integer>> values = Stream.<List<Integer>>generate(ArrayList::new)
            .limit(Ledger.PARTITIONS)
            .toList();

    /** Empty between passes. */
    private List<Long> ends = List.of();

    private boolean isLastPass;
    private volatile boolean auditing;
    private volatile boolean audited;

    Passes(String name, Reader reader, Admin admin, Ledger ledger, Findings findings) {
        this.name = name + " of " + ledger.subject().topic();
        this.ledger = ledger;
        this.admin = admin;
        this.reading = new Reading(this.name, reader, ledger);
        this.repeater = new Repeater(this.name, findings, this::step, reading::close);
        repeater.start();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public BooleanSupplier progressFromNow() {
        return reading.progress().fromNow();
    }

    @Override
    public BooleanSupplier drain() {
        return () -> true;
    }

    @Override
    public BooleanSupplier audit() {
        if (ledger.subject() == Subject.COMPACTED) {
            admin.alterTopic(ledger.subject().topic(), SettingChange.NONE.set("max.compaction.lag.ms", "1"))
                    .await();
        }
        auditing = true;
        return () -> audited;
    }

    @Override
    public void close() {
        repeater.stopAndWait();
    }

    private void step() {
        try {
            if (ends.isEmpty()) {
                begin();
            }
            readOn();
        } catch (MillraceException.OffsetOutOfRange | OffsetOutOfRangeException passedByTheStart) {
            if (ledger.subject() == Subject.COMPACTED) {
                throw passedByTheStart;
            }
            ends = List.of();
        } catch (RetriableException e) {
            ends = List.of();
        } catch (MillraceException e) {
            if (!e.code().isRetriable()) {
                throw e;
            }
        }
    }

    private void begin() {
        isLastPass = auditing;
        List<TopicPartition> partitions = SdkClients.partitionsOf(ledger.subject());
        Map<TopicPartition, Long> starts = admin.startOffsets(partitions).await();
        starts.forEach((partition, start) -> {
            int index = partition.index();
            ledger.foundStart(name, index, start);
            reading.seek(index, ledger.subject() == Subject.BULK ? Math.max(start, reading.position(index)) : start);
        });
        values.forEach(List::clear);
        ends = partitions.stream()
                .map(admin.endOffsets(partitions).await()::get)
                .toList();
    }

    private void readOn() {
        reading.poll((partition, value) -> values.get(partition).add(value));
        reading.passGaps();
        if (!reading.hasReached(ends)) {
            return;
        }
        if (isLastPass && !audited && values.stream().allMatch(ledger.subject()::isCleaned)) {
            reading.reachedEnd();
            audited = true;
        } else if (pace.tryAcquire() || (auditing && !audited)) {
            ends = List.of();
        }
    }
}
