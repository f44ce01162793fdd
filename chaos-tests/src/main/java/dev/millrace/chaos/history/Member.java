package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.GroupHistory.Event;
import dev.millrace.chaos.history.GroupPlace.Finding;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One client's unbroken time in a group, as the client sees it. */
public final class Member {
    private static final long NOT_STARTED = -1;

    /** Its hold on one partition. */
    private static final class Tenure {
        final Event granted;
        long next = NOT_STARTED;

        Tenure(Event granted) {
            this.granted = granted;
        }
    }

    /** A finding that stands once all these members have shown that they were still in the group at the time. */
    private record Suspicion(GroupPlace place, Finding finding, Event since, List<Member> unproven) {}

    private final GroupHistory group;
    private final String name;
    private final Map<GroupPlace, Tenure> tenures = new LinkedHashMap<>();
    private final List<Suspicion> suspicions = new ArrayList<>();

    Member(GroupHistory group, String name) {
        this.group = group;
        this.name = name;
    }

    public boolean owns(Partition partition) {
        return tenures.containsKey(group.place(partition));
    }

    /** It has heard that the partition is its own. */
    public void assigned(Partition partition) {
        GroupPlace place = group.place(partition);
        Event granted = group.event(name, "was given the partition");
        if (tenures.containsKey(place)) {
            return;
        }
        for (Member rival : place.owners) {
            var finding = new Finding(Kind.TWO_OWNERS, List.of(rival.tenure(place).granted, granted));
            suspect(new Suspicion(place, finding, granted, new ArrayList<>(List.of(this, rival))));
        }
        tenures.put(place, new Tenure(granted));
        place.owners.add(this);
    }

    /** It has been told where to read on. Without this, its first record tells. */
    public void startsAt(Partition partition, long offset) {
        GroupPlace place = group.place(partition);
        Event start = group.event(name, "began at offset " + offset);
        tenure(place).next = offset;
        place.checkStart(offset, start).ifPresent(finding -> {
            if (finding.kind() == Kind.SKIPPED) {
                place.report(finding);
            } else {
                suspect(new Suspicion(place, finding, start, new ArrayList<>(List.of(this))));
            }
        });
    }

    /** It has processed the record. */
    public void read(Partition partition, long offset) {
        GroupPlace place = group.place(partition);
        Tenure tenure = tenure(place);
        if (tenure.next == NOT_STARTED) {
            startsAt(partition, offset);
        } else if (offset != tenure.next) {
            Event jump = group.event(name, "stood at offset " + tenure.next + ", and read offset " + offset);
            place.report(new Finding(offset > tenure.next ? Kind.SKIPPED : Kind.WENT_BACK, List.of(jump)));
        }
        tenure.next = offset + 1;
        place.readUpTo(tenure.next);
    }

    /** It is about to commit the offset of the next record to read. */
    public Commit commit(Partition partition, long offset) {
        return group.place(partition).commit(name, this, offset);
    }

    /** It reads the partition no more, and is about to say so. */
    public void released(Partition partition) {
        GroupPlace place = group.place(partition);
        tenures.remove(place);
        place.owners.remove(this);
    }

    /** It is about to leave, has heard that it was dropped, or has died. */
    public void ended() {
        tenures.keySet().forEach(place -> place.owners.remove(this));
        tenures.clear();
    }

    /** It holds a lease, and so cannot have been dropped. */
    public void isCertainlyMember() {
        wasMemberAfter(group.event(name, "held a lease"));
    }

    /** A call that it sent then has succeeded, as it would not have for a member that had been dropped. */
    void wasMemberAfter(Event sent) {
        for (Suspicion suspicion : List.copyOf(suspicions)) {
            if (suspicion.since().order() < sent.order()) {
                suspicions.remove(suspicion);
                suspicion.unproven().remove(this);
                if (suspicion.unproven().isEmpty()) {
                    suspicion.place().report(suspicion.finding());
                }
            }
        }
    }

    private static void suspect(Suspicion suspicion) {
        suspicion.unproven().forEach(member -> member.suspicions.add(suspicion));
    }

    private Tenure tenure(GroupPlace place) {
        return Objects.requireNonNull(tenures.get(place), () -> name + " uses a partition that it does not own");
    }
}
