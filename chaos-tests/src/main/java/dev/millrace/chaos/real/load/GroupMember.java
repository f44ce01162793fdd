package dev.millrace.chaos.real.load;

import dev.millrace.chaos.history.Member;
import dev.millrace.chaos.report.Findings;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One client, from joining a group to leaving it. It reads, commits what it has read, and tells the ledger. */
final class GroupMember implements GroupClient.Listener, AutoCloseable {
    /** The last record that was read in a partition. */
    private record Read(long offset, int value) {}

    private final String name;
    private final GroupLedger ledger;
    private final Progress committed;
    private final Findings findings;
    private final Set<Integer> owned = new TreeSet<>();
    private final Map<Integer, Read> latest = new TreeMap<>();
    private final GroupClient client;
    private Member member;

    GroupMember(String name, GroupClient.Joiner joiner, GroupLedger ledger, Progress committed, Findings findings) {
        this.name = name;
        this.ledger = ledger;
        this.committed = committed;
        this.findings = findings;
        this.member = ledger.member(name);
        this.client = joiner.join(ledger.group(), this);
    }

    void poll() {
        client.poll(this::read);
    }

    /** Whether there was something to commit, and it was acknowledged. */
    boolean commit() {
        Map<Integer, Read> reads = new TreeMap<>(latest);
        if (reads.isEmpty()) {
            return false;
        }
        Map<Integer, Long> offsets = new TreeMap<>();
        reads.forEach((partition, read) -> offsets.put(partition, read.offset + 1));
        Runnable onAcknowledged = ledger.commit(member, offsets);
        if (!client.commit(offsets)) {
            return false;
        }
        onAcknowledged.run();
        reads.forEach((partition, read) -> committed.reached(partition, read.value));
        return true;
    }

    @Override
    public void assigned(List<Integer> partitions) {
        // With nothing to lose, it would not have heard if it had been dropped in between.
        if (owned.isEmpty()) {
            member = ledger.member(name);
        }
        owned.addAll(partitions);
        ledger.assigned(member, partitions);
    }

    @Override
    public void revoking(List<Integer> partitions) {
        commit();
        release(partitions);
    }

    @Override
    public void lost() {
        release(List.copyOf(owned));
    }

    @Override
    public void close() {
        lost();
        client.close();
    }

    private void release(List<Integer> partitions) {
        partitions.forEach(owned::remove);
        partitions.forEach(latest::remove);
        ledger.released(member, partitions);
    }

    private void read(int partition, long offset, byte @Nullable [] payload) {
        if (owned.contains(partition)) {
            latest.put(
                    partition,
                    new Read(
                            offset,
                            ledger.read(member, partition, offset, payload).orElse(-1)));
        } else {
            findings.add(
                    name + " was given a record of a partition that it does not own",
                    List.of("offset " + offset + " of partition " + partition, "it owns " + owned));
        }
    }
}
