#include "gpu/pruned_file.hpp"

// In a CUDA fat binary, the kept entries move up in their order, and the header gets the smaller size. In a
// plain HIP bundle, the kept code stays where it is, and the table lists less. A compressed bundle is made
// anew.

#include "base/error.hpp"
#include "gpu/fat_binary.hpp"
#include "gpu/hip_bundle.hpp"
#include "gpu/zstd.hpp"
#include "sys/deflate.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::gpu {
namespace {

/// clang compresses with a window of up to 128 MiB.
constexpr int largest_window_bits = 27;

/// With the host's entry, and any other that is no GPU code.
BundleTable table_with(const ByteSource& bundle, const std::vector<Image>& kept) {
  BundleTable table = BundleTable::read(bundle);
  std::uint64_t end = table.bytes().size();
  for (const BundleTable::Entry& entry : table.entries) {
    if (entry.size == 0) continue;
    if (entry.offset < end || !bundle.holds(entry.offset, entry.size))
      fail("the entries of a bundle overlap, or are out of order");
    end = entry.offset + entry.size;
  }
  std::erase_if(table.entries, [&](const BundleTable::Entry& entry) {
    const auto target = entry.target();
    return target && !contains(kept, Image{.target = *target});
  });
  return table;
}

/// The runtime unpacks a whole bundle into memory, so here the kept code moves up.
Patchwork compacted(const ByteSource& bundle, BundleTable table) {
  constexpr std::uint64_t page = 4096;
  Patchwork result;
  std::uint64_t end = table.bytes().size();
  for (BundleTable::Entry& entry : table.entries) {
    const std::uint64_t place = entry.offset % page == 0 ? round_up(end, page) : end;
    result.copy(place, Slice(bundle, entry.size == 0 ? 0 : entry.offset, entry.size));
    entry.offset = place;
    end = place + entry.size;
  }
  result.write(0, table.bytes());
  return result;
}

/// Hashes what is read of it, which must be each byte once and in order.
class Md5Source : public ByteSource {
 public:
  explicit Md5Source(const ByteSource& content) : content_(&content) {}
  std::uint64_t size() const override { return content_->size(); }
  std::string digest() { return hasher_.finish(); }

 private:
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override {
    content_->read(offset, into);
    hasher_.add(std::string_view(into));
  }

  const ByteSource* content_;
  mutable sys::Hasher hasher_{"md5"};
};

}  // namespace

PrunedFile::PrunedFile(const ByteSource& original, std::vector<Pruning> prunings, fs::path scratch_folder)
    : original_(&original), scratch_folder_(std::move(scratch_folder)) {
  std::ranges::sort(prunings, {}, [](const Pruning& it) { return it.container.offset; });
  std::uint64_t done = 0;
  for (const Pruning& pruning : prunings) {
    const Container& container = pruning.container;
    try {
      if (container.offset < done) fail("two sections overlap");
      keep(done, container.offset - done);
      done = container.offset;
      prune(pruning);
      done += container.size;
    } catch (const Error& error) {
      if (error.cause() != Cause::None) throw;  // A full disk must not change the wheel.
      refusals_.emplace_back(error.what());
    }
  }
  keep(done, original.size() - done);
}

void PrunedFile::prune(const Pruning& pruning) {
  const Container& container = pruning.container;
  if (container.family() == Family::Cuda) {
    std::uint64_t entries_size = 0;
    for (const Image& image : pruning.kept) {
      copy(container.offset + cuda_header_size + entries_size,
           Slice(*original_, container.offset + image.offset, image.size));
      entries_size += image.size;
    }
    write(container.offset, cuda_header(entries_size));
  } else if (container.images.front().compression != Compression::None) {
    prune_compressed_bundle(pruning);
  } else {
    const BundleTable table = table_with(Slice(*original_, container.offset, container.size), pruning.kept);
    write(container.offset, table.bytes());
    for (const BundleTable::Entry& entry : table.entries) {
      if (entry.size > 0) keep(container.offset + entry.offset, entry.size);
    }
  }
}

void PrunedFile::prune_compressed_bundle(const Pruning& pruning) {
  const Container& container = pruning.container;
  const Slice stored(*original_, container.offset, container.size);
  CompressedBundle header = CompressedBundle::read(stored);
  const auto plain = header.open(stored, largest_window_bits);
  const Patchwork pruned = compacted(*plain, table_with(*plain, pruning.kept));

  sys::File& scratch = scratch_ ? *scratch_ : scratch_.emplace(sys::File::scratch(scratch_folder_));
  const std::uint64_t start = scratch.size();
  const auto store = [&](std::string_view bytes) { scratch.append(bytes); };
  Md5Source hashed(pruned);
  header.is_zstd ? compress_with_zstd(hashed, store) : sys::compress_with_zlib(hashed, store);
  const std::uint64_t payload_offset = header.bytes().size();
  const std::uint64_t end = payload_offset + scratch.size() - start;
  if (end + skippable_header_size > container.size)
    fail("a bundle would not fit its place once it is compressed anew");
  // clang's tools hand zstd all the bytes that they are given, so the bundle goes on filling its place.
  if (header.is_zstd) store(skippable_frame_header(container.size - end));
  header.size = header.is_zstd ? container.size : end;
  header.plain_size = pruned.size();
  header.hash = hashed.digest().substr(0, header.hash.size());
  write(container.offset, header.bytes());
  copy(container.offset + payload_offset, Slice(scratch, start, scratch.size() - start));
}

}  // namespace wheelsmith::gpu
