package dev.millrace.metadata.settings;

import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.Layer.Source;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.pcollections.PSortedMap;
import org.pcollections.TreePMap;

/**
 * The values that a cluster holds, apart from its topics' own. All are valid, and stored by {@link Setting#key}.
 *
 * @param topicDefaults with what the nodes' files give together
 * @param plainTopic what that makes of a topic that sets nothing, which all such topics share
 * @param nodeDefaults the settings of nodes that were set on the running cluster
 * @param brokers each with the file that it was last started with; also the nodes that are only controllers
 */
public record ClusterSettings(
        Values topicDefaults,
        TopicSettings plainTopic,
        Map<String, String> nodeDefaults,
        PSortedMap<Integer, Values> brokers) {
    public static final ClusterSettings NONE = new ClusterSettings(
            Values.NONE, new TopicSettings(Map.of(), Map.of(), Map.of()), TreePMap.empty(), TreePMap.empty());

    /** Values that were set while the cluster ran, over those that a node was started with. */
    public record Values(Map<String, String> live, Map<String, String> file) {
        static final Values NONE = new Values(Map.of(), Map.of());

        public Values {
            live = TreePMap.from(live);
            file = TreePMap.from(file);
        }
    }

    /** What holds for a topic with these settings of its own. An internal one inherits only the minimum ISR. */
    public TopicSettings ofTopic(String name, Map<String, String> given) {
        if (TopicNames.isInternal(name)) {
            return new TopicSettings(given, onlyMinIsr(topicDefaults.live()), onlyMinIsr(topicDefaults.file()));
        }
        return given.isEmpty() ? plainTopic : new TopicSettings(given, topicDefaults.live(), topicDefaults.file());
    }

    public Values ofBroker(int nodeId) {
        return brokers.getOrDefault(nodeId, Values.NONE);
    }

    /** All that was set on the running cluster as a whole. */
    public Map<String, String> live() {
        return TreePMap.from(topicDefaults.live()).plusAll(nodeDefaults);
    }

    /** The value of a node's setting that was set on the running cluster as a whole. */
    public <T> Optional<T> live(Setting<T> setting) {
        return Optional.ofNullable(nodeDefaults.get(setting.key())).map(setting.syntax()::read);
    }

    /** The cluster's one value of a node's setting: as set while it runs, or else as its nodes' files give it. */
    public <T> Optional<T> agreed(Setting<T> setting) {
        return live(setting).or(() -> votes(setting).map(FileVotes::winner).map(setting.syntax()::read));
    }

    /** Of every node that has ever joined, whether it is up or not. */
    public Optional<FileVotes> votes(Setting<?> setting) {
        return FileVotes.of(setting, brokers);
    }

    /** The value that overrides that broker's file. */
    public <T> Optional<T> live(Setting<T> setting, int nodeId) {
        return Optional.ofNullable(ofBroker(nodeId).live().get(setting.key()))
                .map(setting.syntax()::read)
                .or(() -> live(setting));
    }

    /** The value that holds on a registered broker, of a setting that has a default. */
    public <T> T get(Setting<T> setting, int nodeId) {
        String value = layers(setting, nodeId).get(0).value();
        return value == null ? setting.byDefault() : setting.syntax().read(value);
    }

    /** Every value that the setting has on that broker, from the one that holds down to its default. */
    public List<Layer> layers(Setting<?> setting, int nodeId) {
        if (setting.isOnTopics()) {
            return plainTopic.layers(setting);
        }
        String key = setting.key();
        String file = votes(setting)
                .map(FileVotes::winner)
                .orElse(ofBroker(nodeId).file().get(key));
        return Layer.present(
                new Layer(key, ofBroker(nodeId).live().get(key), Source.BROKER),
                new Layer(key, nodeDefaults.get(key), Source.CLUSTER),
                new Layer(key, file, Source.FILE),
                Layer.defaultOf(setting));
    }

    /** With these in place of {@link #live()}. */
    public ClusterSettings withLive(Map<String, String> values) {
        Map<String, String> forTopics = new TreeMap<>(values);
        forTopics.keySet().removeIf(key -> !Holder.find(key).orElseThrow().isOnTopics());
        return withTopicDefaults(new Values(forTopics, topicDefaults.file()))
                .withNodeDefaults(TreePMap.from(values).minusAll(forTopics.keySet()));
    }

    /** With the defaults of topics that the nodes' files give together. */
    public ClusterSettings followingFiles() {
        Map<String, String> values = new TreeMap<>();
        Settings.ALL.stream()
                .filter(Setting::isOnTopics)
                .forEach(setting -> votes(setting).ifPresent(votes -> values.put(setting.key(), votes.winner())));
        // One file's least lag may pass another's greatest. The longer keeps more.
        long mostLagMs = new TopicSettings(Map.of(), Map.of(), values).maxCompactionLagMs();
        values.replace(Settings.MAX_COMPACTION_LAG_MS.key(), Long.toString(mostLagMs));
        return withFileDefaults(values);
    }

    public ClusterSettings withFileDefaults(Map<String, String> values) {
        return withTopicDefaults(new Values(topicDefaults.live(), values));
    }

    public ClusterSettings withTopicDefaults(Values values) {
        return new ClusterSettings(
                values, new TopicSettings(Map.of(), values.live(), values.file()), nodeDefaults, brokers);
    }

    public ClusterSettings withNodeDefaults(Map<String, String> values) {
        return new ClusterSettings(topicDefaults, plainTopic, TreePMap.from(values), brokers);
    }

    public ClusterSettings withBroker(int nodeId, Values values) {
        return new ClusterSettings(
                topicDefaults,
                plainTopic,
                nodeDefaults,
                values.equals(Values.NONE) ? brokers.minus(nodeId) : brokers.plus(nodeId, values));
    }

    private static Map<String, String> onlyMinIsr(Map<String, String> values) {
        String key = Settings.MIN_INSYNC_REPLICAS.key();
        String value = values.get(key);
        return value == null ? Map.of() : Map.of(key, value);
    }
}
