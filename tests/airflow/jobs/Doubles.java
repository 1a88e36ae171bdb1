import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;

/** Its functions run on an executor, which therefore needs this JAR too. */
public class Doubles {
    public static void main(String[] arguments) {
        try (JavaSparkContext spark = new JavaSparkContext()) {
            int doubled = spark.parallelize(List.of(arguments), 1).map(n -> 2 * Integer.parseInt(n)).first();
            System.out.println("doubled " + doubled);
        }
    }
}
