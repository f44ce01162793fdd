package dev.millrace.chaos.history;

import dev.millrace.chaos.history.GroupHistory.Event;
import org.jspecify.annotations.Nullable;

/** One offset on its way to the coordinator. With neither answer, its outcome is unknown. */
public final class Commit {
    final Event sent;
    private final GroupPlace place;
    private final @Nullable Member owner;
    private @Nullable Event acknowledgement;
    private boolean refused;

    Commit(GroupPlace place, @Nullable Member owner, Event sent) {
        this.place = place;
        this.owner = owner;
        this.sent = sent;
    }

    public void succeeded() {
        acknowledgement = place.acknowledged(this);
        if (owner != null) {
            owner.wasMemberAfter(sent);
        }
    }

    /** No attempt took effect, and there will be no more attempts. */
    public void failed() {
        refused = true;
    }

    boolean wasRefused() {
        return refused;
    }

    /**
     * Whether it can take effect after the other. An owner's commits keep their order, and end with its ownership; an
     * outsider's may come at any time until it is answered.
     */
    boolean mayFollow(Commit other) {
        Event last = owner != null ? sent : acknowledgement;
        return last == null || last.order() >= other.sent.order();
    }
}
