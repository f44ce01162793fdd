package dev.millrace.metadata.settings;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A value that a setting has in one place, under the name that it has there. Only a default may be null. */
public record Layer(String name, @Nullable String value, Source source) {
    /** Where a value comes from, strongest first. */
    public enum Source {
        TOPIC,
        /** Set on one running broker. */
        BROKER,
        /** Set on the running cluster. */
        CLUSTER,
        /** What a node was started with; where the cluster has one value, what all nodes' files give together. */
        FILE,
        DEFAULT
    }

    public static Layer defaultOf(Setting<?> setting) {
        return new Layer(setting.brokerName(), setting.defaultValue(), Source.DEFAULT);
    }

    /** Those that have a value, and the default. */
    public static List<Layer> present(Layer... layers) {
        return Arrays.stream(layers)
                .filter(layer -> layer.value != null || layer.source == Source.DEFAULT)
                .toList();
    }
}
