#include "wheel/zip_writer.hpp"

#include <zip.h>

#include <deque>
#include <exception>

#include "base/error.hpp"

namespace wheelsmith::wheel {
namespace {

constexpr size_t buffer_size = mebibyte;

/// libzip talks to its inputs and its output through one callback each. Exceptions must not cross it.
class Endpoint {
 public:
  explicit Endpoint(std::exception_ptr& failure) : failure_(&failure) {}
  virtual ~Endpoint() = default;

  static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& endpoint = *static_cast<Endpoint*>(self);
    if (command == ZIP_SOURCE_ERROR) {
      const zip_error_t error = {.zip_err = ZIP_ER_READ, .sys_err = *endpoint.failure_ ? EIO : ENOENT};
      return zip_error_to_data(&error, data, length);
    }
    try {
      return endpoint.serve(command, static_cast<char*>(data), length);
    } catch (...) {
      *endpoint.failure_ = std::current_exception();
      return -1;
    }
  }

 private:
  virtual zip_int64_t serve(zip_source_cmd_t command, char* data, size_t length) = 0;
  std::exception_ptr* failure_;
};

class Input : public Endpoint {
 public:
  Input(const PackedMember& member, std::exception_ptr& failure) : Endpoint(failure), member_(&member) {}

 private:
  zip_int64_t serve(zip_source_cmd_t command, char* data, size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: describe(*reinterpret_cast<zip_stat_t*>(data)); return sizeof(zip_stat_t);
      case ZIP_SOURCE_READ: return static_cast<zip_int64_t>(read({data, length}));
      case ZIP_SOURCE_CLOSE: std::string().swap(buffer_); return 0;
      default: return 0;
    }
  }

  /// With the method and the CRC given, libzip copies the bytes. Without both sizes, it would add zip64
  /// fields.
  void describe(zip_stat_t& stat) const {
    const ZipEntry& entry = member_->entry;
    zip_stat_init(&stat);
    stat.valid = ZIP_STAT_SIZE | ZIP_STAT_COMP_SIZE | ZIP_STAT_COMP_METHOD | ZIP_STAT_CRC;
    stat.size = entry.size;
    stat.comp_size = entry.compressed_size;
    stat.comp_method = entry.method;
    stat.crc = entry.crc32;
  }

  size_t read(std::span<char> into) {
    if (used_ == buffer_.size()) {
      buffer_.resize(std::min<std::uint64_t>(buffer_size, member_->entry.compressed_size - fetched_));
      member_->data->read(member_->entry.data_offset + fetched_, buffer_);
      fetched_ += buffer_.size();
      used_ = 0;
    }
    const size_t count = buffer_.copy(into.data(), into.size(), used_);
    used_ += count;
    return count;
  }

  const PackedMember* member_;
  std::string buffer_;
  size_t used_ = 0;
  std::uint64_t fetched_ = 0;
};

class Output : public Endpoint {
 public:
  Output(sys::File& file, std::exception_ptr& failure) : Endpoint(failure), file_(&file) {}

 private:
  zip_int64_t serve(zip_source_cmd_t command, char* data, size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT: return -1;  // "No such file": libzip then starts a new archive.
      case ZIP_SOURCE_WRITE: write({data, length}); return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(position_);
      case ZIP_SOURCE_SEEK_WRITE: seek(*reinterpret_cast<zip_source_args_seek_t*>(data)); return 0;
      case ZIP_SOURCE_COMMIT_WRITE: flush(); return 0;
      default: return 0;
    }
  }

  /// libzip goes back to rewrite each local header, which is usually still in the buffer.
  void write(std::string_view bytes) {
    if (position_ < file_->size()) {
      flush();
      file_->write_at(position_, bytes);
    } else {
      buffer_.replace(position_ - file_->size(), bytes.size(), bytes);
    }
    position_ += bytes.size();
    if (buffer_.size() >= buffer_size) flush();
  }

  void seek(const zip_source_args_seek_t& to) {
    if (to.whence != SEEK_SET) fail("libzip asked for a relative seek");
    position_ = static_cast<std::uint64_t>(to.offset);
  }

  void flush() {
    file_->append(buffer_);
    buffer_.clear();
  }

  sys::File* file_;
  std::string buffer_;  ///< What comes after the end of the file.
  std::uint64_t position_ = 0;
};

bool add(zip_t* archive, const ZipEntry& entry, Input& input) {
  zip_source_t* source = zip_source_function(archive, Endpoint::callback, static_cast<Endpoint*>(&input));
  const zip_int64_t added = source ? zip_file_add(archive, entry.name.c_str(), source, ZIP_FL_ENC_GUESS) : -1;
  if (added < 0) {
    zip_source_free(source);
    return false;
  }
  const auto index = static_cast<zip_uint64_t>(added);
  return (entry.method != method_stored || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0) &&
         zip_file_set_dostime(archive, index, entry.modified.time, entry.modified.date, 0) == 0 &&
         zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX, entry.mode << 16U) == 0;
}

}  // namespace

void write_zip(const std::vector<PackedMember>& members, sys::File& out) {
  std::exception_ptr failure;
  Output output(out, failure);
  std::deque<Input> inputs;
  zip_source_t* sink =
      zip_source_function_create(Endpoint::callback, static_cast<Endpoint*>(&output), nullptr);
  zip_t* archive = zip_open_from_source(sink, ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  if (!archive) {
    zip_source_free(sink);
    fail("libzip cannot start an archive in {}", out.path());
  }
  const bool added = std::ranges::all_of(members, [&](const PackedMember& member) {
    return add(archive, member.entry, inputs.emplace_back(member, failure));
  });
  if (added && zip_close(archive) == 0) return;
  const std::string reason = zip_strerror(archive);
  zip_discard(archive);
  if (failure) std::rethrow_exception(failure);
  fail("cannot write an archive in {}: {}", out.path(), reason);
}

}  // namespace wheelsmith::wheel
