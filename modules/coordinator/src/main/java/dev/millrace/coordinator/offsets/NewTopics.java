package dev.millrace.coordinator.offsets;

import dev.millrace.metadata.Topic;
import dev.millrace.runtime.Clock;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;

/**
 * The topics that were created lately. A client that matches a pattern itself subscribes to a new topic by name, once
 * it has noticed it, so only the topic's age tells that it was created under the subscription.
 */
public final class NewTopics {
    /** Twice the five minutes after which Kafka's clients refresh their metadata. */
    private static final long NEW_FOR_MS = 600_000;

    private record Creation(long metadataEndBefore, long timeMs) {}

    private final Clock clock;
    private final Map<UUID, Creation> oldestFirst = new LinkedHashMap<>();

    public NewTopics(Clock clock) {
        this.clock = clock;
    }

    /** The topic has just been created; it was not in the image that ended at the given offset. */
    public void add(Topic topic, long metadataEndBefore) {
        Iterator<Creation> creations = oldestFirst.values().iterator();
        while (creations.hasNext() && !isRecent(creations.next())) {
            creations.remove();
        }
        oldestFirst.put(topic.id(), new Creation(metadataEndBefore, clock.nowMs()));
    }

    public boolean wasCreatedLately(Topic topic, long sinceMetadataEnd) {
        Creation creation = oldestFirst.get(topic.id());
        return creation != null && isRecent(creation) && creation.metadataEndBefore() >= sinceMetadataEnd;
    }

    private boolean isRecent(Creation creation) {
        return clock.nowMs() - creation.timeMs() < NEW_FOR_MS;
    }
}
