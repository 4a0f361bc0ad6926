#pragma once

#include <memory>

namespace wheelsmith {

/// A string or list that is nearly always empty, in a structure of which there are very many. It takes the
/// room of one pointer, and reads like what it holds.
template <class Content>
class Sparse {
 public:
  Sparse() = default;
  // NOLINTNEXTLINE(*-explicit-*): it stands in for its content.
  Sparse(Content content)
      : content_(content.empty() ? nullptr : std::make_unique<Content>(std::move(content))) {}
  Sparse(const char* text) : Sparse(Content(text)) {}  // NOLINT(*-explicit-*)
  Sparse(const Sparse& other) : Sparse(*other) {}
  Sparse(Sparse&&) noexcept = default;
  Sparse& operator=(Sparse other) noexcept {
    content_.swap(other.content_);
    return *this;
  }
  ~Sparse() = default;

  const Content& operator*() const {
    static const Content nothing;
    return content_ ? *content_ : nothing;
  }
  const Content* operator->() const { return &**this; }
  operator const Content&() const { return **this; }  // NOLINT(*-explicit-*)
  bool empty() const { return !content_; }
  friend bool operator==(const Sparse& one, const Sparse& other) { return *one == *other; }
  auto begin() const { return (**this).begin(); }
  auto end() const { return (**this).end(); }

  void push_back(Content::value_type item) {
    if (!content_) content_ = std::make_unique<Content>();
    content_->push_back(std::move(item));
  }

 private:
  std::unique_ptr<Content> content_;
};

}  // namespace wheelsmith
