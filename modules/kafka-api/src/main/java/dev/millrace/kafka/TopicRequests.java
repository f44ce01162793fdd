package dev.millrace.kafka;

import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.Text;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;

/** What the requests that name topics have in common. */
final class TopicRequests {
    static final Failure REPEATED = ErrorCode.INVALID_REQUEST.because("the request names this topic more than once");

    private static final long DEFAULT_TIMEOUT_MS = 30_000;

    private TopicRequests() {}

    /** Why there is no topic of this name. */
    static Failure missing(String name) {
        return TopicNames.check(name)
                .orElseGet(() -> ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because("there is no topic " + Text.quote(name)));
    }

    /** Some clients send no timeout, meaning "do not wait". They get the outcome all the same. */
    static long timeoutMs(int requestedMs) {
        return requestedMs > 0 ? requestedMs : DEFAULT_TIMEOUT_MS;
    }

    /** The size at which a codec's hash table takes this many entries without growing, which is slow over like keys. */
    static int tableSize(int entries) {
        return entries + 1;
    }

    /** In order of topic id, and of index. */
    static Map<UUID, List<Integer>> indexesByTopic(Collection<PartitionId> partitions) {
        return partitions.stream()
                .sorted(Comparator.comparingInt(PartitionId::index))
                .collect(Collectors.groupingBy(
                        PartitionId::topicId,
                        TreeMap::new,
                        Collectors.mapping(PartitionId::index, Collectors.toList())));
    }

    /** A request's entries for each topic, in the request's order. A topic with several is refused as {@link #REPEATED}. */
    static <T> Collection<List<T>> byTopic(Collection<T> entries, Function<T, Object> topic) {
        return entries.stream()
                .collect(Collectors.groupingBy(topic, LinkedHashMap::new, Collectors.toList()))
                .values();
    }
}
