package dev.millrace.grpc;

import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Finds the topics that requests name, and creates those that producers name, where the node is set to. */
final class TopicLookup {
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    /** A topic that another node has just created gets this long to show up here. */
    private static final long ARRIVAL_MS = 2000;

    private static final long ARRIVAL_CHECK_MS = 10;

    private final Service service;
    private final Map<String, List<Consumer<Result<Topic>>>> creating = new HashMap<>();

    TopicLookup(Service service) {
        this.service = service;
    }

    /** The topic of this name. The id is empty, or must be its id. */
    Result<Topic> find(String name, String id) {
        Topic topic = service.metadata().image().topic(name);
        if (topic == null) {
            return TopicNames.check(name)
                    .orElseGet(() -> ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because(
                            "there is no topic " + Text.quote(name) + "; create it first"))
                    .asResult();
        }
        if (id.isEmpty() || id.equalsIgnoreCase(topic.id().toString())) {
            return Result.ok(topic);
        }
        Failure failure = isId(id)
                ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because("topic " + Text.quote(name) + " has the id " + topic.id()
                        + ", not " + id + "; it may have been deleted and made again")
                : ErrorCode.INVALID_REQUEST.because("topic_id is " + Text.quote(id) + ", which is not a UUID");
        return failure.asResult();
    }

    Result<PartitionId> find(String name, String id, int index) {
        return find(name, id).flatMap(topic -> partition(topic, index));
    }

    static boolean isId(String text) {
        return UUID_TEXT.matcher(text).matches();
    }

    static Result<PartitionId> partition(Topic topic, int index) {
        return topic.partition(index) != null
                ? Result.ok(new PartitionId(topic.id(), index))
                : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                        .because("topic " + Text.quote(topic.name()) + " has no partition " + index
                                + "; its partitions are 0 to "
                                + (topic.partitions().size() - 1))
                        .asResult();
    }

    /** As {@link #find}, for a producer. Callbacks for one name run in the order of the calls, usually inside them. */
    void findOrCreate(String name, String id, Consumer<Result<Topic>> callback) {
        List<Consumer<Result<Topic>>> queue = creating.get(name);
        if (queue != null) {
            queue.add(created -> callback.accept(created.flatMap(topic -> find(name, id))));
            return;
        }
        Result<Topic> found = find(name, id);
        if (found.isOk()
                || !service.autoCreateTopics()
                || !id.isEmpty()
                || found.failure().code() != ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
            callback.accept(found);
            return;
        }
        creating.put(name, new ArrayList<>(List.of(callback)));
        service.admin().createTopic(NewTopic.withDefaults(name), false, Call.DEFAULT_TIMEOUT_MS, result -> {
            if (result.isOk() || result.failure().code() == ErrorCode.TOPIC_EXISTS) {
                awaitArrival(name, service.loop().nowMs() + ARRIVAL_MS);
            } else {
                created(name, result.failure().asResult());
            }
        });
    }

    private void awaitArrival(String name, long deadlineMs) {
        Result<Topic> found = find(name, "");
        if (found.isOk() || service.loop().nowMs() >= deadlineMs) {
            created(name, found);
        } else {
            service.loop().schedule(ARRIVAL_CHECK_MS, () -> awaitArrival(name, deadlineMs));
        }
    }

    private void created(String name, Result<Topic> result) {
        Objects.requireNonNull(creating.remove(name)).forEach(callback -> callback.accept(result));
    }
}
