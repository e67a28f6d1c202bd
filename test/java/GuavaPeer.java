import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import com.google.common.io.BaseEncoding;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The other end of the round trip in test/t/guava.pl: {@code GuavaPeer TYPE CAPACITY RATE}.
 *
 * <p>It reads a filter in hex, and then keys of the SQL type, one a line. It prints three lines: a
 * filter of its own with the first CAPACITY keys, t or f for each key from the filter that it read,
 * and that filter with all of the keys added.
 */
final class GuavaPeer {
  private static final BaseEncoding HEX = BaseEncoding.base16().lowerCase();

  private GuavaPeer() {}

  private static void print(BloomFilter<?> filter) throws IOException {
    var bytes = new ByteArrayOutputStream();
    filter.writeTo(bytes);
    System.out.println(HEX.encode(bytes.toByteArray()));
  }

  private static <T> void run(Funnel<T> funnel, Function<String, T> parse, int capacity, double rate)
      throws IOException {
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    BloomFilter<T> given =
        BloomFilter.readFrom(new ByteArrayInputStream(HEX.decode(input.readLine())), funnel);
    List<T> keys = input.lines().map(parse).collect(Collectors.toList());

    BloomFilter<T> own = BloomFilter.create(funnel, capacity, rate);
    keys.subList(0, capacity).forEach(own::put);
    print(own);

    System.out.println(
        keys.stream().map(key -> given.mightContain(key) ? "t" : "f").collect(Collectors.joining()));

    keys.forEach(given::put);
    print(given);
  }

  public static void main(String[] args) throws IOException {
    int capacity = Integer.parseInt(args[1]);
    double rate = Double.parseDouble(args[2]);

    switch (args[0]) {
      case "text" -> run(Funnels.stringFunnel(UTF_8), key -> key, capacity, rate);
      case "bytea" ->
          run(Funnels.byteArrayFunnel(), key -> HEX.decode(key.substring(2)), capacity, rate);
      case "int4" -> run(Funnels.integerFunnel(), Integer::valueOf, capacity, rate);
      case "int8" -> run(Funnels.longFunnel(), Long::valueOf, capacity, rate);
      default -> throw new IllegalArgumentException("no funnel for the type " + args[0]);
    }
  }
}
