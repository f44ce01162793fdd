package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.Operation.Note;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;

/**
 * What the members of one group were given, read and committed. Tell it of a call before sending it, and of an answer
 * after receiving it: only the order of events counts, never a clock. Offsets of records must have no gaps.
 *
 * <p>A member that has been dropped cannot know so at once, and goes on as if it owned its partitions. So what a member
 * believes is held against the cluster only once a later commit of its own has succeeded.
 */
public final class GroupHistory {
    /** A note, and its place in the order of the group's events. */
    record Event(long order, Note note) {}

    private final History history;
    private final String name;
    private final boolean startsAtEnd;
    private final Map<Partition, GroupPlace> places = new LinkedHashMap<>();
    private long events;
    private long acknowledged;

    /** @param startsAtEnd whether members begin at a partition's end where the group has no offset, or at its start */
    public GroupHistory(History history, String name, boolean startsAtEnd) {
        this.history = history;
        this.name = name;
        this.startsAtEnd = startsAtEnd;
    }

    /** A client joins. It needs a new one whenever it has been dropped, and for each generation of a classic group. */
    public Member member(String who) {
        return new Member(this, who);
    }

    /** A client that is no member is about to set an offset. */
    public Commit commitFromOutside(String who, Partition partition, long offset) {
        return place(partition).commit(who, null, offset);
    }

    /** A client is about to ask for the group's offset. Give the answer, if one comes, to what this returns. */
    public Consumer<OptionalLong> lookUp(String who, Partition partition) {
        return place(partition).lookUp(who);
    }

    /** The partition was added to its topic under the group, and so must be read from its start. */
    public void added(Partition partition) {
        place(partition).markAdded();
    }

    public boolean wasAdded(Partition partition) {
        return place(partition).wasAdded();
    }

    /** The offset below which the group has read every record, or was told to pass it by. */
    public long readEnd(Partition partition) {
        return place(partition).readEnd();
    }

    /** How many commits have succeeded, each partition counting as one. */
    public long acknowledgedCount() {
        return acknowledged;
    }

    GroupPlace place(Partition partition) {
        return places.computeIfAbsent(partition, unused -> new GroupPlace(this, partition, startsAtEnd));
    }

    void countAcknowledged() {
        acknowledged++;
    }

    Event event(String who, String text) {
        return new Event(++events, new Note(who + " of group " + name, text, history.nowMs()));
    }

    void report(Kind kind, Partition partition, List<Event> evidence) {
        history.report(
                kind, partition, evidence.stream().<Operation>map(Event::note).toList());
    }
}
