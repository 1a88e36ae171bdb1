import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses what managed services refuse: messages over 8 MiB, and a setting that they keep to themselves. */
public class ManagedPolicy implements CreateTopicPolicy {
    public void validate(RequestMetadata request) {
        if (request.configs().containsKey("unclean.leader.election.enable")) {
            throw new PolicyViolationException("unclean.leader.election.enable cannot be set");
        }
        if (Long.parseLong(request.configs().getOrDefault("max.message.bytes", "0")) > 8 << 20) {
            throw new PolicyViolationException("max.message.bytes is at most 8 MiB");
        }
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
