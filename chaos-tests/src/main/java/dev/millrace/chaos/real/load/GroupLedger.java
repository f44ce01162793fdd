package dev.millrace.chaos.real.load;

import dev.millrace.chaos.history.Commit;
import dev.millrace.chaos.history.Cursor;
import dev.millrace.chaos.history.GroupHistory;
import dev.millrace.chaos.history.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One group's part of the ledger, behind the ledger's lock. */
final class GroupLedger {
    private final Ledger ledger;
    private final String group;
    private final GroupHistory history;
    private final List<Cursor> cursors;

    GroupLedger(Ledger ledger, String group) {
        this.ledger = ledger;
        this.group = group;
        this.history = ledger.group(group);
        this.cursors = ledger.cursors("a member of " + group);
    }

    String group() {
        return group;
    }

    Member member(String name) {
        return history.member(name);
    }

    void assigned(Member member, List<Integer> partitions) {
        synchronized (ledger) {
            partitions.forEach(partition -> member.assigned(ledger.partition(partition)));
        }
    }

    void released(Member member, List<Integer> partitions) {
        synchronized (ledger) {
            partitions.forEach(partition -> member.released(ledger.partition(partition)));
        }
    }

    /** Returns the record's value, unless it is damaged. The member answers for the order, and the cursor for the bytes. */
    OptionalInt read(Member member, int partition, long offset, byte @Nullable [] payload) {
        synchronized (ledger) {
            member.read(ledger.partition(partition), offset);
            cursors.get(partition).seek(offset);
            return ledger.read(cursors.get(partition), offset, payload);
        }
    }

    /** Before it is sent. Returns what to run if it is acknowledged. */
    Runnable commit(Member member, Map<Integer, Long> offsets) {
        List<Commit> commits = new ArrayList<>();
        synchronized (ledger) {
            offsets.forEach((partition, offset) -> commits.add(member.commit(ledger.partition(partition), offset)));
        }
        return () -> {
            synchronized (ledger) {
                commits.forEach(Commit::succeeded);
            }
        };
    }

    /** Before the group's offsets are asked for. Returns what takes the answer. */
    Consumer<Map<Integer, Long>> lookUp(String who) {
        List<Consumer<OptionalLong>> checks;
        synchronized (ledger) {
            checks = IntStream.range(0, Ledger.PARTITIONS)
                    .mapToObj(partition -> history.lookUp(who, ledger.partition(partition)))
                    .toList();
        }
        return offsets -> {
            synchronized (ledger) {
                for (int partition = 0; partition < Ledger.PARTITIONS; partition++) {
                    Long offset = offsets.get(partition);
                    checks.get(partition).accept(offset == null ? OptionalLong.empty() : OptionalLong.of(offset));
                }
            }
        };
    }
}
