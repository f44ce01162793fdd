package dev.millrace.chaos.real.load;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.report.Findings;
import dev.millrace.client.Admin;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A consumer group whose members come and go, and an outsider who keeps asking for its offsets. */
final class GroupReads implements Workload {
    /** The kind of client that takes one place in the group. */
    record Seat(String name, GroupClient.Joiner joiner) {}

    private static final double LOOK_UPS_PER_SECOND = 5;

    private final GroupLedger ledger;
    private final Admin admin;
    private final Progress committed;
    private final RateLimiter pace = RateLimiter.create(LOOK_UPS_PER_SECOND);
    private final List<Repeater> repeaters = new ArrayList<>();
    private volatile boolean auditing;
    private volatile boolean audited;

    GroupReads(String group, List<Seat> seats, Admin admin, Ledger whole, RunClock clock, Findings findings) {
        this.ledger = new GroupLedger(whole, group);
        this.admin = admin;
        this.committed = new Progress(whole);
        for (Seat seat : seats) {
            var taken = new GroupSeat(
                    number -> new GroupMember(seat.name + " #" + number, seat.joiner, ledger, committed, findings),
                    clock);
            repeaters.add(new Repeater(seat.name + " of " + name(), findings, taken::step, taken::close));
        }
        repeaters.add(new Repeater("the outsider to " + name(), findings, this::lookUp, () -> {}));
        repeaters.forEach(Repeater::start);
    }

    @Override
    public String name() {
        return "group " + ledger.group();
    }

    /** A record that is sent from now on has been read and committed. */
    @Override
    public BooleanSupplier progressFromNow() {
        return committed.fromNow();
    }

    /** The members go on, since the audit needs them to reach the end. */
    @Override
    public BooleanSupplier drain() {
        return () -> true;
    }

    /** The group's offsets come to the end of every partition. */
    @Override
    public BooleanSupplier audit() {
        auditing = true;
        return () -> audited;
    }

    @Override
    public void close() {
        repeaters.forEach(Repeater::stop);
        repeaters.forEach(Repeater::stopAndWait);
    }

    private void lookUp() {
        pace.acquire();
        Consumer<Map<Integer, Long>> check = ledger.lookUp("an outsider");
        try {
            Map<TopicPartition, Long> offsets =
                    admin.groupOffsets(ledger.group()).await();
            Map<Integer, Long> byIndex = new TreeMap<>();
            offsets.forEach((partition, offset) -> byIndex.put(partition.index(), offset));
            check.accept(byIndex);
            if (auditing
                    && offsets.equals(admin.endOffsets(SdkClients.PARTITIONS).await())) {
                audited = true;
            }
        } catch (MillraceException e) {
            if (!e.code().isRetriable()) {
                throw e;
            }
        }
    }
}
