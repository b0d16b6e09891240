#pragma once

#include <vector>

std::vector<float> add(int device, const std::vector<float>& left, const std::vector<float>& right);
