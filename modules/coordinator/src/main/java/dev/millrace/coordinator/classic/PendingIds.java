package dev.millrace.coordinator.classic;

import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.LinkedHashMap;
import java.util.Map;

/** Member ids that the first step of a join has handed out. They are not stored: whoever finds one lost asks again. */
public final class PendingIds {
    private final Loop loop;
    private final Map<String, Timer> expiries = new LinkedHashMap<>();

    public PendingIds(Loop loop) {
        this.loop = loop;
    }

    /** A new id, which is good for the joiner's session time-out. */
    public String issue(Join join) {
        String id = JoinRules.newMemberId(join, loop);
        expiries.put(id, loop.schedule(join.sessionTimeoutMs(), () -> expiries.remove(id)));
        return id;
    }

    /** Whether the id was pending. It no longer is. */
    public boolean take(String id) {
        Timer expiry = expiries.remove(id);
        if (expiry == null) {
            return false;
        }
        expiry.cancel();
        return true;
    }

    public int size() {
        return expiries.size();
    }

    public void clear() {
        expiries.values().forEach(Timer::cancel);
        expiries.clear();
    }
}
