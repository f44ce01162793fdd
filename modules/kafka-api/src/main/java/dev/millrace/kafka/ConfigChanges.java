package dev.millrace.kafka;

import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.SettingChanges.Edit;
import dev.millrace.metadata.SettingChanges.Operation;
import dev.millrace.metadata.settings.Holder;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;

/** Reads the protocol's operations on settings. */
final class ConfigChanges {
    static final byte SET = 0;

    /** By their numbers in the protocol. */
    private static final List<Operation> OPERATIONS =
            List.of(Operation.SET, Operation.UNSET, Operation.APPEND, Operation.SUBTRACT);

    private ConfigChanges() {}

    static Result<SettingChanges> of(AlterConfigsResource resource, boolean unsetOthers) {
        List<Edit> edits = new ArrayList<>();
        for (AlterableConfig config : resource.configs()) {
            String name = config.name();
            String brokerName = Holder.find(name).map(Setting::brokerName).orElse(name);
            if (resource.resourceType() == ConfigEntries.BROKER && !brokerName.equals(name)) {
                return malformed("for brokers, " + name + " is called " + brokerName);
            }
            if (config.configOperation() < 0 || config.configOperation() >= OPERATIONS.size()) {
                return malformed("there is no operation " + config.configOperation() + " on settings");
            }
            Operation operation = OPERATIONS.get(config.configOperation());
            if (operation != Operation.UNSET && config.value() == null) {
                return malformed(Text.quote(name) + " is given no value; delete it instead");
            }
            edits.add(new Edit(name, operation, operation == Operation.UNSET ? "" : config.value()));
        }
        return Result.ok(new SettingChanges(edits, unsetOthers));
    }

    static <T> Result<T> malformed(String message) {
        return ErrorCode.INVALID_REQUEST.because(message).asResult();
    }
}
