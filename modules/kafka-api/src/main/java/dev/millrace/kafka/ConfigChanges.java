package dev.millrace.kafka;

import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.TopicSetting;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;

/** Turns the protocol's operations on settings into values to set and to unset. */
final class ConfigChanges {
    static final byte SET = 0;

    private static final byte DELETE = 1;
    private static final byte APPEND = 2;
    private static final byte SUBTRACT = 3;

    private ConfigChanges() {}

    /** {@code present} has the lists that are added to or taken from; {@code named} finds the setting that is meant. */
    static Result<SettingChanges> of(
            Collection<AlterableConfig> operations,
            TopicSettings present,
            Function<String, Result<TopicSetting>> named,
            boolean unsetOthers) {
        Map<String, String> set = new TreeMap<>();
        Set<String> unset = new TreeSet<>();
        for (AlterableConfig operation : operations) {
            Result<TopicSetting> setting = named.apply(operation.name());
            if (!setting.isOk()) {
                return setting.failure().asResult();
            }
            String name = setting.value().topicName();
            if (set.containsKey(name) || unset.contains(name)) {
                return malformed("the request changes " + operation.name() + " more than once");
            }
            if (operation.configOperation() == DELETE) {
                unset.add(name);
                continue;
            }
            Result<String> value = newValue(setting.value(), operation, present)
                    .flatMap(text -> setting.value().validate(operation.name(), text));
            if (!value.isOk()) {
                return value.failure().asResult();
            }
            set.put(name, value.value());
        }
        return Result.ok(new SettingChanges(set, unset, unsetOthers));
    }

    static Result<TopicSetting> onTopic(String name) {
        // Validation has the words for an unknown name, and the nearest known one.
        return TopicSetting.named(name)
                .map(Result::ok)
                .orElseGet(
                        () -> TopicSetting.validate(Map.of(name, "")).failure().asResult());
    }

    static Result<TopicSetting> onAllBrokers(String name) {
        return Arrays.stream(TopicSetting.values())
                .filter(setting -> ConfigEntries.brokerName(setting).equals(name))
                .findFirst()
                .map(Result::ok)
                .orElseGet(() -> malformed(TopicSetting.named(name)
                        .map(setting -> "for brokers, " + name + " is called " + ConfigEntries.brokerName(setting))
                        .orElse(Text.quote(name) + " cannot change while the cluster runs: only the defaults of topic "
                                + "settings can; change each node's file, and restart it")));
    }

    private static Result<String> newValue(TopicSetting setting, AlterableConfig operation, TopicSettings present) {
        if (operation.value() == null) {
            return malformed(operation.name() + " is given no value; delete it instead");
        }
        return switch (operation.configOperation()) {
            case SET -> Result.ok(operation.value());
            case APPEND, SUBTRACT -> editList(setting, operation, present);
            default -> malformed("there is no operation " + operation.configOperation() + " on settings");
        };
    }

    private static Result<String> editList(TopicSetting setting, AlterableConfig operation, TopicSettings present) {
        if (setting.type() != TopicSetting.Type.LIST) {
            return ErrorCode.INVALID_SETTING
                    .because(
                            operation.name() + " is not a list, so nothing can be added to it or taken from it; set it")
                    .asResult();
        }
        Set<String> items =
                new LinkedHashSet<>(items(present.layers(setting).get(0).value()));
        if (operation.configOperation() == APPEND) {
            items.addAll(items(operation.value()));
        } else {
            items(operation.value()).forEach(items::remove);
        }
        return Result.ok(String.join(",", items));
    }

    private static List<String> items(String list) {
        return Arrays.stream(list.split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    private static <T> Result<T> malformed(String message) {
        return ErrorCode.INVALID_REQUEST.because(message).asResult();
    }
}
